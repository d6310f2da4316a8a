/* What a process would have loaded, had its variables been different. */
#ifndef CUDAWHY_ANALYSIS_RERUN_H
#define CUDAWHY_ANALYSIS_RERUN_H

#include "analysis/failed_load.h"

struct rerun {
    struct loaded loaded;
    struct table by_load; /* a replay, by the load's address */
    struct list link_mismatches;
    struct list failures; /* names that did load in the real run */
};

struct rerun rerun_process(const struct process *process, const struct search *search);

/* The attempt that succeeded, or else the most telling one. */
struct replay rerun_of_failed_load(const struct rerun *rerun, const struct failed_load *failed);

#endif
