/* The stacks that events point to. Their bytes may hold secrets, so each copy is unwound once and
 * deleted, and its frames are kept beside it for a later collection. */
#ifndef CUDAWHY_UNWIND_STACKS_H
#define CUDAWHY_UNWIND_STACKS_H

#include "events/streams.h"
#include "unwind/unwind.h"

/* A zeroed struct is ready. */
struct stacks {
    struct unwinder unwinder;
    struct table maps; /* the latest map of each object id */
    struct table counts_by_kind;
};

void stacks_note_map(struct stacks *stacks, const struct event *map);

/* Raw "frame" events for this event's stack; empty if there are none. */
struct bytes stacks_take(struct stacks *stacks, const struct stream *stream,
                         const struct event *event);

#endif
