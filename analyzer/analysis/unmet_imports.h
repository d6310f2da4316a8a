/* A library that was found, and is not good enough: either a better copy lost, or there is none. */
#ifndef CUDAWHY_ANALYSIS_UNMET_IMPORTS_H
#define CUDAWHY_ANALYSIS_UNMET_IMPORTS_H

#include "analysis/facts.h"

/* From the loader's words where there are any, and else from the replay. */
struct unmet_import unmet_import_of_error(const struct facts *facts, const char *error,
                                          struct replay replay, const struct loaded *loaded);

/* What a process that the loader ended in mid-run lacked; empty unless only one thing fits. */
struct unmet_import unmet_import_at_exit(const struct facts *facts);

/* The other copies on disk that have what is lacking, the best first. */
struct list better_copies(const struct facts *facts, const struct unmet_import *unmet);

/* Adds library-shadowed or library-too-old. `need` may be NULL. */
struct finding *report_unmet_import(struct facts *facts, const struct unmet_import *unmet,
                                    const struct failed_load *failed, enum severity severity,
                                    struct event_time when);

#endif
