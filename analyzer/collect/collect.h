/* Turns raw events into a trace, adding all that the rules will want to know of this machine. */
#ifndef CUDAWHY_COLLECT_COLLECT_H
#define CUDAWHY_COLLECT_COLLECT_H

#include <stdio.h>

#include "collect/streams.h"

/* `run` is NULL after a bare preload. */
void collect_trace(struct streams streams, const struct run *run, FILE *out);

#endif
