/* What a process did to start the driver, and what came of it. */
#ifndef CUDAWHY_ANALYSIS_DRIVER_INIT_STATE_H
#define CUDAWHY_ANALYSIS_DRIVER_INIT_STATE_H

#include "analysis/facts.h"
#include "analysis/failure.h"

/* Its `call` is the program's failed attempt to start using the GPU, and its `inner_call` is the
 * driver's failure to initialise or to create a first context. */
struct failure driver_init_failure(const struct facts *facts);

/* Whether a driver that cannot be used would make this call fail. */
bool could_be_the_drivers_fault(const struct call *call);

/* Whether cuInit has succeeded. NVML starts separately, so it never counts for a call of NVML. */
bool driver_has_started(const struct facts *facts, const struct failure *failure);

/* Whether this caller of the driver needs a GPU. cuBLASLt and some others only probe for one. */
bool asks_for_the_gpu(const struct facts *facts, const struct object *caller);

/* Whether GPU work could have begun. A shim that started late may have missed the cuInit. */
bool may_have_used_the_gpu(const struct facts *facts);

/* The same for the process or any descendant, whose errors it may repeat. */
bool job_started_the_driver(const struct facts *facts);

/* The first call that reported how many GPUs there are, or NULL. */
const struct call *call_that_counted_gpus(const struct facts *facts);

/* The number of the device that a failed call asked for, if the trace has it. */
struct optional requested_device(const struct facts *facts, const struct call *call);

/* The failed load of libcuda that kept the program from the GPU, or NULL. `symptom` is the call of
 * driver_init_failure. */
const struct failed_load *failed_driver_load(const struct facts *facts, const struct call *symptom);

/* Whether that load failed because there is no driver, or only WSL's off the search path. If not,
 * a driver is installed, and the rules for failed loads apply. */
bool is_driver_absent(const struct facts *facts, const struct failed_load *failed);

/* A libcuda that is neither damaged, a stub nor cuda-compat's; NULL if there is none. */
const struct file *real_driver_on_disk(const struct facts *facts);

#endif
