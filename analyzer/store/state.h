/* The state directory: the last few traces, and the raw events of runs in progress. */
#ifndef CUDAWHY_STORE_STATE_H
#define CUDAWHY_STORE_STATE_H

#include "base/list.h"
#include "store/private_dir.h"

#define TRACE_SUFFIX ".jsonl"

/* Those that may serve, the best first. They need not exist. */
struct list state_dirs(void);

/* Makes one of them if need be, and says whether it is safe to use. */
struct path_trust state_make_dir(const char *dir);

/* A new, private directory for one run's events. Its trace is that path with TRACE_SUFFIX.
 * NULL if no state directory can be written, and then *error says why. */
const char *state_new_run(bool is_a_rank, const char **error);

void state_remove_events(const char *run_dir);

/* Removes what is left of older runs beyond the last few. Those of ranks are kept for a day.
 * Also removes unpacked files that have long been unused. */
void state_prune(const char *state_dir);

struct latest {
    const char *path; /* a trace or a directory of events; NULL if nothing has been recorded */
    bool holds_many_runs;
};

struct latest state_latest(void);

#endif
