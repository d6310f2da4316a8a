/* Matches each recorded exec or spawn with the start event that should follow it. */
#ifndef CUDAWHY_EVENTS_EXECS_H
#define CUDAWHY_EVENTS_EXECS_H

#include "base/table.h"
#include "events/streams.h"

struct starts {
    TABLE(struct event) latest_by_pid;
    TABLE(int64_t) count_by_command; /* unmatched starts, by parent pid and name */
};

struct starts index_starts(struct streams streams);

/* Whether this pid recorded a start event at or after that time. */
bool has_started_since(const struct starts *starts, int64_t pid, int64_t time);

/* Whether a start event matches the exec, which the process `parent` recorded. If the child's pid
 * is unknown, the match is by name, and each start matches only once. */
bool consume_start(struct starts *starts, const struct event *exec, int64_t parent);

/* Whether the child is so new that it may not have recorded its start yet, as when the command puts
 * it in the background and exits. */
bool is_still_starting(const struct event *exec);

#endif
