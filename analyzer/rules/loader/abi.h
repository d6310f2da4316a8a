/* An extension that was built against another build of its framework, or of Python. */
#ifndef CUDAWHY_RULES_LOADER_ABI_H
#define CUDAWHY_RULES_LOADER_ABI_H

#include "analysis/facts.h"

/* Whether the library lacks the symbol for being another build, rather than an older one. */
bool is_another_build(const struct facts *facts, const struct unmet_import *unmet);
struct finding *report_abi(struct facts *facts, const struct failed_load *failed);

/* For a library that only another build has. NULL if the need is for no such library. */
struct finding *report_build_for_another_host(struct facts *facts, const struct failed_load *failed,
                                              bool is_on_disk);

#endif
