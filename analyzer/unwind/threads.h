/* Where each thread of a running process is, by ptrace. */
#ifndef CUDAWHY_UNWIND_THREADS_H
#define CUDAWHY_UNWIND_THREADS_H

#include "os/proc.h"
#include "trace/records.h"

struct stopped_thread {
    struct thread record; /* without its frames */
    struct list returns;  /* places in files, which are named once those can be opened */
};

/* Stops one thread at a time, for as long as it takes to walk its stack. If ptrace is refused,
 * *refusal says what would allow it. */
struct list walk_threads(const struct running *process, const char **refusal);

/* Fills in the frames, and returns the records. */
struct list name_threads(struct list stopped_threads);

#endif
