/* Finds the device number among the arguments of a watched call. */
#ifndef CUDAWHY_SHIM_CUDA_DEVICE_ARGUMENT_H
#define CUDAWHY_SHIM_CUDA_DEVICE_ARGUMENT_H

#include "watched.h"

/* The index of the argument, from 0 to 2, or -1 if the function has no such argument there. */
int device_argument_of(const struct watched *function);

#endif
