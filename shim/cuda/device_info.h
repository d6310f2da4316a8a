/* Records the GPU properties and error messages that CUDA returns to the program. The shim never
 * queries them itself: cuInit has side effects, and reading cuDNN's message erases it. */
#ifndef CUDAWHY_SHIM_CUDA_DEVICE_INFO_H
#define CUDAWHY_SHIM_CUDA_DEVICE_INFO_H

#include "rt/nolibc.h"
#include "watched.h"

/* Sets the failed call that this thread's next error message belongs to. `key` is the key of its
 * "call" event, or 0 for none. */
void device_info_set_last_failure(unsigned key);

/* Records what a successful call returned through its arguments, if the role is one that returns a
 * GPU property or a message. */
void device_info_record(enum role role, void *argument0, void *argument1, int argument2);

#endif
