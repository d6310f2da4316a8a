/* Handles the stack copies that the shim saves with events. A copy may hold secrets, so it is
 * unwound once and deleted. Its frames are saved next to it for later collections. */
#ifndef CUDAWHY_UNWIND_STACKS_H
#define CUDAWHY_UNWIND_STACKS_H

#include "events/streams.h"
#include "unwind/unwind.h"

/* A zeroed struct is ready. */
struct stacks {
    struct unwinder unwinder;
    TABLE(struct mapped_file) maps; /* the latest map of each object id */
    TABLE(int) counts_by_failure;
};

void stacks_add_map(struct stacks *stacks, const struct event *map);

/* Returns raw "frame" events for this event's stack; empty if it has none. */
struct bytes stacks_unwind(struct stacks *stacks, const struct stream *stream,
                           const struct event *event);

#endif
