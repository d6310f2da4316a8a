/* Keeps a program in the terminal's foreground when it creates its own process group, as `timeout`
 * does. Untraced, it would already lead the job's group, so it would not have left
 * the foreground. */
#ifndef CUDAWHY_LAUNCH_TERMINAL_H
#define CUDAWHY_LAUNCH_TERMINAL_H

#include <stdbool.h>
#include <sys/types.h>

/* True if we lead the job and stdout is not a pipe, behind which a pager could need
 * the terminal. */
bool terminal_should_follow(void);

/* SIGTTOU must be blocked for all of these. */
void terminal_follow(pid_t program);
void terminal_take_back(void);

/* A program that crashes may leave the terminal in raw mode, which a second run must
 * not inherit. */
void terminal_save_modes(void);
void terminal_restore_modes(void);

#endif
