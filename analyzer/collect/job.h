/* A running job, as the streams of events that the collector takes. */
#ifndef CUDAWHY_COLLECT_JOB_H
#define CUDAWHY_COLLECT_JOB_H

#include "events/streams.h"
#include "os/proc.h"
#include "ranks.h"

struct job {
    struct snapshot snapshot;
    struct list processes; /* as running; the one that was asked for is first */
    int64_t since;         /* if not 0, processes that had ended by then are left out */
};

/* Returns NULL, or why that process cannot be read. */
const char *read_job(int64_t pid, struct job *job);

struct rank rank_of(const struct running *process);

/* Takes on the job's root and its idea of home, for good; so only for a process of its own. Then
 * gives the shim's events where there are any, and otherwise events made up from /proc. */
struct streams enter_job(struct job *job);

#endif
