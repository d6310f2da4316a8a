/* Records the GPU properties that CUDA returns to the program. The shim never queries them itself,
 * since cuInit has side effects. */
#ifndef CUDAWHY_SHIM_CUDA_DEVICE_INFO_H
#define CUDAWHY_SHIM_CUDA_DEVICE_INFO_H

#include "rt/nolibc.h"
#include "watched.h"

/* Records what a successful call returned through its arguments, if the role is one that returns a
 * GPU property. */
void device_info_record(enum role role, void *argument0, void *argument1, int argument2);

#endif
