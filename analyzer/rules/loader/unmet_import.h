/* The finding for a library that was loaded and does not provide what is needed of it. */
#ifndef CUDAWHY_RULES_LOADER_UNMET_IMPORT_H
#define CUDAWHY_RULES_LOADER_UNMET_IMPORT_H

#include "findings/finding.h"

/* library-shadowed if another copy provides it, and else library-too-old. `failed` may be NULL. */
struct finding *report_unmet_import(const struct facts *facts, const struct unmet_import *unmet,
                                    const struct failed_load *failed, enum severity severity,
                                    struct event_time when);

#endif
