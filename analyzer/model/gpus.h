/* What a trace says about the GPUs, their driver and the host. */
#ifndef CUDAWHY_MODEL_GPUS_H
#define CUDAWHY_MODEL_GPUS_H

#include "model/model.h"

/* The GPUs that a check listed. In other traces, those that the driver described to this process or
 * to the processes that it was forked from. */
LIST(struct gpu) gpus_of(const struct model *model, const struct process *process);
/* The distinct GPUs of all processes. */
LIST(struct gpu) gpus_seen(const struct model *model);
/* "NVIDIA L4, compute capability 8.9, 22.0 GiB", as far as it is known. */
const char *describe_gpu(const struct gpu *gpu);
const char *describe_memory(int64_t bytes);

enum compute_mode { MODE_UNKNOWN, MODE_SHARED, MODE_EXCLUSIVE, MODE_PROHIBITED };
/* As the driver told it to the process. Without a device, the mode that all of them have. */
enum compute_mode compute_mode_of(const struct process *process, struct optional device);

enum driver_kind { DRIVER_REAL, DRIVER_STUB, DRIVER_COMPAT, DRIVER_WSL };
/* Classifies a libcuda by its file alone. */
enum driver_kind kind_of_driver(const struct file *driver);
/* Whether the file, after any links, is in a directory in which the toolkit keeps its stubs. */
bool is_in_stubs_dir(const struct file *file);
/* Whether both a libcuda's contents and its directory show it to be the stub. */
bool is_toolkits_stub(const struct file *driver);
/* The newest CUDA that the process's driver supports, such as 12090 for 12.9; 0 if unknown. */
int64_t driver_cuda_of(const struct process *process);

/* Whether `cudawhy attach` found the process with a GPU device open and libcuda loaded. The device
 * alone is not enough, because NVML also opens it. */
bool holds_a_gpu(const struct process *process);

/* Whether the host appears to have a usable GPU, regardless of what CUDA returned. */
bool host_shows_gpu(const struct host *host);
/* Whether there are NVIDIA GPUs on the PCI bus and none is bound to NVIDIA's kernel module. */
bool host_has_unbound_gpus(const struct host *host);
/* One line on the host's container, GPUs, kernel module and device nodes. */
const char *describe_host(const struct host *host);

#endif
