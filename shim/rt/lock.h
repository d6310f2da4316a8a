/* The one lock, over the tables of objects and thunks. It is held across fork, and its holder
 * neither allocates nor runs the program's code. */
#ifndef CUDAWHY_SHIM_RT_LOCK_H
#define CUDAWHY_SHIM_RT_LOCK_H

#include <stdbool.h>

/* False if this thread holds it already, which means that we are in a signal handler. */
bool lock_acquire(void);
/* The same, but also false after a fifth of a second, for a caller that the holder may be waiting
 * on. */
bool lock_acquire_or_give_up(void);
void lock_release(void);

/* For a forked child, in which a holder other than this thread is gone. */
void lock_forget_other_threads(void);

#endif
