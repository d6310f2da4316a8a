/* Copies this thread's stack for the collector. An unwinder in here would change the program. */
#ifndef CUDAWHY_SHIM_RECORD_STACKS_H
#define CUDAWHY_SHIM_RECORD_STACKS_H

/* Both return the copy's number, for the event to carry; 0 once the process has made enough. */
int stack_copy(void);
int stack_copy_at_abort(void);

/* For a forked child. */
void stacks_reset(void);

#endif
