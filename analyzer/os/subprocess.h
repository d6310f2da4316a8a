/* Runs other programs. */
#ifndef CUDAWHY_OS_SUBPROCESS_H
#define CUDAWHY_OS_SUBPROCESS_H

#include <stdint.h>
#include <sys/types.h>

#include "base/list.h"

enum { SUBPROCESS_MAX_DESCRIPTORS = 4 };

struct command {
    LIST(const char) argv;    /* argv[0] is a path; PATH is not searched */
    char *const *environment; /* ends with NULL; pass `environ` for ours */
};

struct subprocess {
    pid_t pid;             /* also the id of its process group */
    int parent_death_pipe; /* when this is closed, the kernel kills the group */
};

/* Starts the command in a process group of its own, with no signal blocked. `descriptors[i]`
 * becomes its descriptor i, where -1 means /dev/null, and it inherits no other of ours. The group
 * is killed if we die, by any signal. Returns 0, or an errno value, also if the exec fails. */
int subprocess_start(struct subprocess *child, struct command command, const int *descriptors,
                     int count);

/* Does not reap the child, so its group id cannot be reused before subprocess_finish. */
bool subprocess_has_exited(const struct subprocess *child);

/* Kills the group and reaps the child. Returns its wait status, or -1 if it outlives SIGKILL by a
 * second, as it can when blocked in a driver or on a hung mount. Call it once for each start. */
int subprocess_finish(struct subprocess *child);

struct capture_options {
    int64_t timeout_ms; /* for the whole run, not for each read */
    size_t max_bytes;
    bool includes_stderr;
};

/* Runs the command and returns its output, or NULL if it could not be started. A command that
 * reaches either limit is killed, and its output so far is returned. */
char *subprocess_capture(struct command command, struct capture_options options);

/* From then on, every start fails with EPERM. For use inside another user's or a container's root,
 * whose loader and rpm cannot be trusted. */
void subprocess_disable(void);

#endif
