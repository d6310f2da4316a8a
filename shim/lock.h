/* The one lock, over the tables of objects and thunks. It is held across fork, and its holder
 * neither allocates nor runs the program's code. */
#ifndef CUDAWHY_SHIM_LOCK_H
#define CUDAWHY_SHIM_LOCK_H

#include <stdbool.h>

/* False if this thread holds it already, which means that we are in a signal handler. */
bool lock_acquire(void);
void lock_release(void);

#endif
