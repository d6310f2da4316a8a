/* Records the error text that a library gives the program, for the thread's last failed call of
 * that library. The shim never asks for it itself: reading cuDNN's erases it. */
#ifndef CUDAWHY_SHIM_CUDA_MESSAGES_H
#define CUDAWHY_SHIM_CUDA_MESSAGES_H

#include "rt/nolibc.h"
#include "watched.h"

/* Call this after a function has succeeded for whose role role_reads_error_text holds. */
void messages_record(const struct watched *function, long result, void *argument0, void *argument1);

#endif
