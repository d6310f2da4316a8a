/* Turns raw events into a trace, adding all that the rules will want to know of this machine. */
#ifndef CUDAWHY_COLLECT_COLLECT_H
#define CUDAWHY_COLLECT_COLLECT_H

#include <stdio.h>

#include "events/streams.h"

struct check_results {
    const struct check *check;
    struct list trials, gpus;
    bool file_is_a_program; /* and so must have every symbol that it imports */
};

/* What the trace is of. After a bare preload, all is empty. */
struct trace_source {
    const struct run *run;
    const struct check_results *check;
    const struct snapshot *snapshot;
    struct list threads; /* of the snapshot */
};

void collect_trace(struct streams streams, struct trace_source source, FILE *out);

#endif
