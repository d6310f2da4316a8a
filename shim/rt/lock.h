/* The shim's only lock, which guards the tables of objects and thunks. It is held across fork. Its
 * holder must not call malloc or run the program's code. */
#ifndef CUDAWHY_SHIM_RT_LOCK_H
#define CUDAWHY_SHIM_RT_LOCK_H

#include <stdbool.h>

/* Returns false if this thread already holds the lock, as it does when a signal handler has
 * interrupted the holder. */
bool lock_acquire(void);
/* Like lock_acquire, but also returns false after 0.2 s. For a caller that the holder may be
 * waiting on. */
bool lock_acquire_with_timeout(void);
void lock_release(void);

/* For a forked child: frees the lock if another thread held it, since that thread no longer
 * exists. */
void lock_reset_after_fork(void);

#endif
