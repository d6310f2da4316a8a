/* Keeps the terminal with a program that makes a process group of its own, as `timeout` does.
 * Run directly, it would lead the job's group already and stay where it was. */
#ifndef CUDAWHY_LAUNCH_TERMINAL_H
#define CUDAWHY_LAUNCH_TERMINAL_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether to follow: we lead the job, and no pager after us in a pipeline needs the keyboard. */
bool terminal_should_follow(void);

/* SIGTTOU must be blocked for all of these. */
void terminal_follow(pid_t program);
void terminal_take_back(void);

/* A program that crashes may leave the terminal raw, and the next would take that for normal. */
void terminal_save_modes(void);
void terminal_restore_modes(void);

#endif
