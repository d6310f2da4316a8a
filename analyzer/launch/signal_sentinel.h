/* Tells a signal that was sent to the launcher alone from one that the program got as well.
 *
 * Ctrl-C, `kill -- -PGID`, systemd and Slurm signal every process of the job, and forwarding such a
 * signal would deliver it twice; `kill PID` reaches only the launcher, and must be forwarded. The
 * two look the same on arrival. So an idle sentinel process, named "witness", runs beside the
 * program: a signal that reached the sentinel reached the program too. */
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

/* Whether the sentinel received it. Waits briefly, since a sender may signal processes one
 * by one. */
bool sentinel_saw(const struct signal_sentinel *sentinel, int signal);

/* Call it before the launcher stops along with the program, and with 0 afterwards. If someone
 * continues only the program, the sentinel continues the launcher. */
void sentinel_watch_stopped(const struct signal_sentinel *sentinel, pid_t program);

void sentinel_stop(const struct signal_sentinel *sentinel);

#endif
