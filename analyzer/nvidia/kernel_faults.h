/* The statuses with which a kernel fails while it runs. Each breaks the process's CUDA context, and
 * every later call of the runtime or the driver returns it again. */
#ifndef CUDAWHY_NVIDIA_KERNEL_FAULTS_H
#define CUDAWHY_NVIDIA_KERNEL_FAULTS_H

#include "nvidia/statuses.h"

struct kernel_fault {
    int code;          /* of the runtime and of the driver */
    const char *deed;  /* completes "a kernel ..." */
    const char *usual; /* what is usually behind it */
    bool is_timeout;   /* the driver stopped a kernel that may have been correct */
};

/* Each gives NULL for any other status. The name may be NULL. */
const struct kernel_fault *kernel_fault_of(struct status status);
const struct kernel_fault *kernel_fault_named(const char *status_name);

#endif
