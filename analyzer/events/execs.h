/* Matches each recorded exec or spawn with the start that should follow it. */
#ifndef CUDAWHY_EVENTS_EXECS_H
#define CUDAWHY_EVENTS_EXECS_H

#include "base/table.h"
#include "events/streams.h"

struct starts {
    struct table latest_by_pid;
    struct table count_by_command; /* starts that no spawn has claimed yet, by parent and name */
};

struct starts index_starts(struct streams streams);

/* Whether the shim was heard from in this pid after that time. */
bool has_started_since(const struct starts *starts, int64_t pid, int64_t time);

/* `parent` is the pid whose events hold the exec. Where the child's pid is not known, a start
 * answers for one spawn only. */
bool claim_start(struct starts *starts, const struct event *exec, int64_t parent);

/* A job put in the background as the command ends has had no time to say anything yet. */
bool is_still_starting(const struct event *exec);

#endif
