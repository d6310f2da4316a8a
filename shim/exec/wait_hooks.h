/* The hooks on the wait family. A process that a signal kills cannot record that, so its parent
 * records the status that it reaps. */
#ifndef CUDAWHY_SHIM_EXEC_WAIT_HOOKS_H
#define CUDAWHY_SHIM_EXEC_WAIT_HOOKS_H

#include <sys/types.h>

/* Writes a "reaped" event. `pid` is 0 for the shell that system or popen ran, since they do not
 * reveal its pid. */
void record_child_status(pid_t pid, int wait_status);

/* Called from stubs.S, which jumps to the address returned. */
void *before_wait(void);

#endif
