/* What the kernel shows of GPUs and their driver. It needs no root, and opens no device: opening
 * one can start the GPU. */
#ifndef CUDAWHY_HOST_HARDWARE_H
#define CUDAWHY_HOST_HARDWARE_H

#include "trace/records.h"

/* `kernel_release` may be NULL. */
void read_gpu_hardware(struct host *host, const char *kernel_release);

bool was_changed_since_boot(const char *path);

#endif
