/* Reads the state of the GPUs and their driver from /proc, /sys and /dev. It needs no root. It
 * opens no device, because that can initialize the GPU. */
#ifndef CUDAWHY_HOST_HARDWARE_H
#define CUDAWHY_HOST_HARDWARE_H

#include "trace/records.h"

/* `kernel_release` may be NULL. */
void read_gpu_hardware(struct host *host, const char *kernel_release);

bool was_changed_since_boot(const char *path);

#endif
