/* Turns one process's events into its objects, loads, calls and steps. */
#ifndef CUDAWHY_MODEL_BUILDER_H
#define CUDAWHY_MODEL_BUILDER_H

#include "model/model.h"

/* The state kept while reading one process's events, mostly to resolve the ids in them. */
struct builder {
    struct process *process;
    const struct builder *forked_from; /* where inherited objects are looked up */
    TABLE(struct object) objects;      /* by id */
    TABLE(struct event) attempts;      /* the latest dlopen event, by key */
    TABLE(struct load) pending;        /* the load that awaits its result, by thread */
    TABLE(struct counter) counters;    /* by key */
    TABLE(struct call) failed_calls;   /* by key */
    TABLE(LIST(struct call)) failing;  /* failures with no later success, by library and function */
    TABLE(struct event) locations;     /* the Python location of the next event, by thread */
    TABLE(struct step) execs;          /* the latest exec, by pid */
    int64_t confined_child; /* a child with no event since it changed user, root or mounts */
};

void builder_add(struct model *model, struct builder *builder, const struct event *event,
                 struct event_time when);

#endif
