/* What /proc shows of a running process. Reading it stops nothing. */
#ifndef CUDAWHY_OS_PROC_H
#define CUDAWHY_OS_PROC_H

#include <stdint.h>

#include "base/list.h"

/* How far a start time from /proc may be from one that the shim took, in microseconds. */
enum { START_TIME_TOLERANCE_US = 1000000 };

struct process_status {
    char state; /* 0 if there is no such process */
    int64_t ppid;
    int64_t started; /* in microseconds since the epoch, to a clock tick */
};

/* A thread's id will do too. */
struct process_status read_process_status(int64_t pid);

struct mapping {
    uint64_t start, end, offset;
    const char *path; /* inside the process's root; may be "" or "[vdso]" */
    bool is_code, is_deleted;
};

struct running {
    int64_t pid, inner_pid, uid; /* the second is the pid in its own namespace */
    /* One that lives, since /proc shows nothing through a first one that has exited. */
    int64_t thread;
    struct process_status status;
    const char *program, *cwd;
    const char *root; /* equal for processes that see the same files */
    struct list argv, env;
    struct list mappings;
    struct list devices; /* of GPUs, that it has open */
};

/* NULL if it cannot be read, and then *error says why and what would allow it. */
struct running *read_running(int64_t pid, const char **error);
/* As opposed to one that is ending. */
bool is_closed_to_us(int64_t pid);
const char *own_root(void);

/* The pids, as texts, of all that descend from it, parents first. cudawhy itself is left out. */
struct list descendants_of(int64_t pid);

/* The process that a thread belongs to; 0 if there is none. */
int64_t process_of_thread(int64_t thread);

#endif
