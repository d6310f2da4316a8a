/* How and when a process ended, and what it did last. */
#ifndef CUDAWHY_ANALYSIS_PROCESS_EXIT_H
#define CUDAWHY_ANALYSIS_PROCESS_EXIT_H

#include "analysis/facts.h"

/* Whether it crashed or exited with an error. Another signal does not count: worker pools stop
 * their workers with one, whether or not they succeeded. */
bool exited_with_failure(const struct process *process);

/* By SIGKILL. Launchers stop their workers with SIGTERM, so this comes from outside. */
bool was_killed(const struct process *process);

/* In microseconds since the epoch. For a process whose end was not seen, its last event's. */
int64_t time_of_exit(const struct process *process);

/* Whether it ended within the time that an uncaught exception takes to end a process. */
bool ended_soon_after(const struct process *process, struct event_time when);

/* Whether the loader ended it after main began, as it does when lazy binding fails. */
bool was_ended_by_the_loader(const struct process *process);

/* The failed dlsym that was the process's last load, look-up or call before it failed, or NULL. */
const struct step *last_failed_lookup(const struct facts *facts);

/* A time that is later than every load and call of the process. */
struct event_time time_of_last_event(const struct facts *facts);

#endif
