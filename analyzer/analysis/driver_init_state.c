#include "analysis/driver_init_state.h"

#include "analysis/calls.h"
#include "analysis/libraries.h"
#include "analysis/stated_failures.h"
#include "base/arena.h"
#include "base/text.h"
#include "model/exit_status.h"
#include "nvidia/kernel_faults.h"
#include "nvidia/libraries.h"
#include "nvidia/statuses.h"

bool could_be_the_drivers_fault(const struct call *call)
{
    return call->watched && !family_of_api(call->watched->api)->is_compiler &&
           !status_means_library_not_loaded(call->status) &&
           !status_means_mixed_releases(call->status);
}

/* Any call of the runtime initialises the driver. A call of NVML does not. */
static bool needs_the_driver(const struct watched *function)
{
    return function->api == API_RUNTIME || starts_with(watched_name(function), "cuCtxCreate") ||
           (role_is_a_milestone(function->role) && !family_of_api(function->api)->only_monitors);
}

struct failure driver_init_failure(const struct facts *facts)
{
    struct failure failure = {.kind = FAILED_DRIVER_INIT, .driver = facts->driver};
    EACH (const struct call, call, facts->process->calls)
        if (is_failure_seen_by_program(call) && could_be_the_drivers_fault(call) &&
            needs_the_driver(call->watched) &&
            (!failure.call || (is_driver_call(failure.call) && !is_driver_call(call))))
            failure.call = call;
    EACH (const struct call, call, facts->calls)
        if (call->status.code && !failure.inner_call && is_driver_call(call) &&
            (call->watched->role == ROLE_INIT || starts_with(call->function, "cuCtxCreate")))
            failure.inner_call = call;
    /* The driver's calls can be hidden, as when the runtime is loaded with RTLD_DEEPBIND. */
    if (!failure.inner_call && !facts->driver_init && failure.call &&
        failure.call->watched->api == API_RUNTIME)
        failure.inner_call = failure.call;
    return failure;
}

bool driver_has_started(const struct facts *facts, const struct failure *failure)
{
    return facts->driver_init && failure->kind != FAILED_NVML_CALL;
}

bool asks_for_the_gpu(const struct facts *facts, const struct object *caller)
{
    const struct family *family = caller ? family_of(caller->name) : NULL;
    if (!family || family->id == FAMILY_RUNTIME)
        return true;
    return !family->probes_driver && exit_status_is_failure(facts->process->exit_status);
}

bool may_have_used_the_gpu(const struct facts *facts)
{
    /* Only a GPU that is there gives these statuses, even if the driver's calls are hidden. */
    EACH (const struct call, call, facts->process->calls)
        if (kernel_fault_of(call->status) || status_is_cudas(call->status, CUDA_DEVICE_UNAVAILABLE))
            return true;
    return facts->driver_init || (facts->process->is_late && facts->driver);
}

static bool is_successful_init(const struct call *call)
{
    return equal(call->function, "cuInit") && !call->status.code;
}

bool job_started_the_driver(const struct facts *facts)
{
    return may_have_used_the_gpu(facts) ||
           descendant_has_call(facts->model, facts->process, is_successful_init);
}

const struct call *call_that_counted_gpus(const struct facts *facts)
{
    return call_with_value(facts->calls, "cuDeviceGetCount cudaGetDeviceCount");
}

static bool takes_a_device(const char *function)
{
    static const char *const functions[] = {
#define DEVICE_ARGUMENT(name, index) #name,
#include "watched_device_arguments.def"
#undef DEVICE_ARGUMENT
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (equal(function, functions[i]))
            return true;
    return false;
}

struct optional requested_device(const struct facts *facts, const struct call *call)
{
    /* A missing key reads as 0. The shims that record successes record the number too. */
    bool is_recorded = facts->process->has_successes && takes_a_device(call->function);
    EACH (const struct step, step, facts->process->steps)
        if (step->call == call)
            return (struct optional){is_recorded, step->event->device};
    return (struct optional){0};
}

const struct failed_load *failed_driver_load(const struct facts *facts, const struct call *symptom)
{
    const struct failed_load *chosen = NULL;
    EACH (const struct failed_load, failed, facts->failed_loads) {
        if (!is_in_family(failed->wanted, FAMILY_DRIVER) ||
            (facts->driver && !symptom && !exit_status_is_failure(facts->process->exit_status)))
            continue;
        bool is_for_symptom =
            symptom && !facts->driver && failed->load->when.order < symptom->when.order;
        bool is_asked_for =
            !failed->is_inherited && asks_for_the_gpu(facts, failed->load->caller) &&
            (!facts->driver || failed->load->when.order > facts->driver->mapped.order);
        if (is_for_symptom || (is_asked_for && !chosen))
            chosen = failed;
    }
    return chosen;
}

const struct file *real_driver_on_disk(const struct facts *facts)
{
    EACH (const struct file, file, facts->model->trace->files)
        if (is_in_family(file->path, FAMILY_DRIVER) && is_usable_copy(file))
            return file;
    return NULL;
}

static bool has_damaged_driver(const struct facts *facts, const struct failed_load *failed)
{
    EACH (const struct file, file, facts->model->trace->files)
        if (equal(path_basename(file->path), failed->wanted) && file->problem && !file->real)
            return true;
    return failed->kind != FAILED_NOT_FOUND;
}

bool is_driver_absent(const struct facts *facts, const struct failed_load *failed)
{
    const struct file *real = real_driver_on_disk(facts);
    return !facts->driver && !has_damaged_driver(facts, failed) &&
           (!real || starts_with(real->path, "/usr/lib/wsl/"));
}
