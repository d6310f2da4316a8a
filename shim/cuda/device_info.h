/* What the program is told about its GPUs and its failures. The shim never asks for itself:
 * cuInit has side effects, and reading cuDNN's message erases it. */
#ifndef CUDAWHY_SHIM_CUDA_DEVICE_INFO_H
#define CUDAWHY_SHIM_CUDA_DEVICE_INFO_H

#include "rt/nolibc.h"
#include "watched.h"

/* `key` is that of the "call" event of a cuDNN function that has just failed in this thread,
 * or 0 to forget the last. */
void answers_note_failure(unsigned key);

/* After a successful call. Returns false, and does nothing, if the role gives no such answer. */
bool answers_record(enum role role, void *argument0, void *argument1, int argument2);

#endif
