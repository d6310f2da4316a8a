/* Each thread's last failed call of each library. A library's error text, and the runtime's last
 * error, refer to that call. */
#ifndef CUDAWHY_SHIM_CUDA_LAST_FAILURE_H
#define CUDAWHY_SHIM_CUDA_LAST_FAILURE_H

#include "watched.h"

/* `key` is the key of the failure's "call" event. */
void last_failure_set(enum api api, unsigned key, int status);
void last_failure_forget(enum api api);

/* 0 if there is none. */
unsigned last_failure_key(enum api api);
bool last_failure_has_status(enum api api, int status);

#endif
