/* Reads many traces in several processes, and keeps only a summary of each. */
#ifndef CUDAWHY_BATCH_MANY_TRACES_H
#define CUDAWHY_BATCH_MANY_TRACES_H

#include "store/trace_input.h"

struct many_traces {
    struct list tickets; /* one for each path, in their order */
    struct list members; /* their ranks */
    struct table opened; /* by path */
};

struct many_traces read_many_traces(struct list paths);

/* One of them in full, which is kept from then on. */
struct opened_trace open_among(struct many_traces *traces, const char *path);

#endif
