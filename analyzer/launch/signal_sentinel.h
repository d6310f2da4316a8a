/* Tells a signal that was sent to the launcher alone from one that the program got as well.
 *
 * Ctrl-C, `kill -- -PGID`, systemd and Slurm signal every process of the job, and passing that on
 * would deliver it twice; `kill PID` reaches only the launcher, and must be passed on. The
 * signals themselves look alike. So an idle process, the witness, stands beside the program: if
 * the signal reached it too, it reached the program. */
#ifndef CUDAWHY_LAUNCH_SIGNAL_SENTINEL_H
#define CUDAWHY_LAUNCH_SIGNAL_SENTINEL_H

#include <stdbool.h>
#include <sys/types.h>

struct signal_sentinel {
    pid_t pid; /* -1 if it could not be started */
    int socket;
};

/* All signals must be blocked. `command` points into the process's own argv. */
struct signal_sentinel sentinel_start(char **command);

/* Waits a moment if need be, since a sender may go through the processes one by one. */
bool sentinel_saw(const struct signal_sentinel *sentinel, int signal);

/* While the launcher is stopped with the program, has it continued if only the program is. */
void sentinel_watch_stopped(const struct signal_sentinel *sentinel, pid_t program);

void sentinel_stop(const struct signal_sentinel *sentinel);

#endif
