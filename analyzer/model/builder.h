/* Turns one process's events into its objects, loads, calls and steps. */
#ifndef CUDAWHY_MODEL_BUILDER_H
#define CUDAWHY_MODEL_BUILDER_H

#include "model/model.h"

/* What the numbers in one process's events refer to. */
struct builder {
    struct process *process;
    const struct builder *forked_from; /* whose objects it also has */
    struct table objects;              /* by id */
    struct table attempts;             /* the latest dlopen event, by key */
    struct table pending;              /* the load that awaits its result, by thread */
    struct table tallies;              /* by key */
    struct table failures;             /* calls, by key */
    struct table places;               /* the one that awaits its event, by thread */
    struct table execs;                /* the latest step, by pid */
    int64_t confined_child;
};

void builder_add(struct model *model, struct builder *builder, const struct event *event,
                 struct event_time when);

#endif
