#include "analysis/calls.h"

#include "analysis/gpu_use.h"
#include "analysis/process_exit.h"
#include "base/text.h"
#include "model/model.h"
#include "nvidia/libraries.h"
#include "nvidia/statuses.h"

bool is_driver_call(const struct call *call)
{
    return call->watched && call->watched->api == API_DRIVER;
}

bool is_probe(const struct call *call)
{
    const struct family *caller = call->caller ? family_of(call->caller->name) : NULL;
    /* If the driver refuses the runtime, the program sees that as the runtime's own status. */
    bool is_private = call->watched && call->watched->api == API_DRIVER &&
                      !role_is_a_milestone(call->watched->role);
    return caller && (caller->probes_driver || is_private);
}

bool is_failure_seen_by_program(const struct call *call)
{
    return call->status.code && !call->is_forwarded && !call->is_over_limit && !is_probe(call) &&
           !status_is_routine(call->function, call->status);
}

bool counts_as_failure(const struct facts *facts, const struct call *call)
{
    return call == facts->fatal_routine_call || is_failure_seen_by_program(call);
}

/* These say nothing about the work that was asked for. */
static bool is_never_fatal(const struct call *call)
{
    return starts_with(call->function, "cuGetProcAddress") || contains(call->function, "CtxGet") ||
           status_is_named(call->status, "cudaErrorCudartUnloading CUDA_ERROR_DEINITIALIZED "
                                         "cudaErrorNotReady CUDA_ERROR_NOT_READY ncclInProgress");
}

static bool continued_after(const struct facts *facts, const struct call *call)
{
    EACH (const struct call, later, facts->process->calls)
        if (later->when.order > call->last_repeat.order && is_failure_seen_by_program(later))
            return true;
    return did_gpu_work_after(facts->process, call->last_repeat) ||
           !ended_soon_after(facts->process, call->last_repeat);
}

static bool messages_fit(LIST(const struct message_match) messages, const struct call *failure)
{
    EACH (const struct message_match, match, messages)
        if (ran_out_of_gpu_memory(failure) && starts_with(match->message->causes, "out-of-memory"))
            return true;
    return messages_name_status(messages, failure->status);
}

bool was_reported(const struct facts *facts, const struct call *failure)
{
    const struct process *process = facts->process;
    if (messages_fit(facts->fatal_messages, failure) &&
        (exited_with_failure(process) || !failure->has_later_success))
        return true;
    return !failure->has_later_success && !did_gpu_work_after(process, failure->last_repeat) &&
           messages_fit(failures_printed_by(process), failure);
}

const struct call *find_fatal_routine_call(const struct facts *facts)
{
    const struct call *last = NULL;
    const struct call *reported = NULL;
    if (!facts->process->has_successes)
        return NULL;
    EACH (const struct call, call, facts->process->calls) {
        if (!call->status.code || call->is_forwarded || is_probe(call) ||
            !status_is_routine(call->function, call->status) || is_never_fatal(call))
            continue;
        if (!call->has_later_success && (!last || call->last_repeat.time >= last->last_repeat.time))
            last = call;
        reported = was_reported(facts, call) ? call : reported;
    }
    if (reported || !exited_with_failure(facts->process) || facts->error.kind == ERROR_OWN)
        return reported;
    return last && !continued_after(facts, last) ? last : NULL;
}

/* Frameworks select the previous device again while they unwind from this. */
static bool is_wrong_device(const struct call *call)
{
    return status_is_named(call->status, "cudaErrorInvalidDevice CUDA_ERROR_INVALID_DEVICE");
}

/* The kernel did not run, though another library's may be launched through the same function. */
static bool is_skipped_kernel(const struct call *call)
{
    return contains(call->function, "Launch") &&
           status_is_named(call->status,
                           "cudaErrorNoKernelImageForDevice CUDA_ERROR_NO_BINARY_FOR_GPU "
                           "cudaErrorInvalidDeviceFunction cudaErrorUnsupportedPtxVersion "
                           "CUDA_ERROR_UNSUPPORTED_PTX_VERSION");
}

bool was_overcome(const struct facts *facts, const struct call *failure)
{
    bool is_for_a_handle = failure->watched && failure->watched->role == ROLE_CREATE;
    bool has_failed = exited_with_failure(facts->process);
    if (was_reported(facts, failure) || is_skipped_kernel(failure))
        return false;
    if (!has_failed && (status_is_survivable(failure->status) ||
                        (status_means_no_memory(failure->status) && !is_for_a_handle)))
        return true;
    /* Some programs count the GPUs by selecting each in turn. */
    if (!has_failed && is_wrong_device(failure) && last_gpu_work(facts->process))
        return true;
    /* One cuDNN function serves every kind of descriptor, so its success says little. */
    if (has_failed && !is_for_a_handle && facts->error.kind != ERROR_OWN &&
        (is_wrong_device(failure) || status_means_library_not_loaded(failure->status) ||
         status_means_mixed_releases(failure->status)))
        return false;
    return failure->has_later_success || (!has_failed && !is_for_a_handle &&
                                          did_gpu_work_after(facts->process, failure->last_repeat));
}

bool is_bad_argument(const struct call *call)
{
    return contains(status_name(call->status), "BAD_PARAM") ||
           contains(status_name(call->status), "INVALID_VALUE");
}

/* A call is recorded when it returns, so the calls made inside it come just before it. */
const struct call *inner_failure_of(const struct facts *facts, const struct call *call)
{
    const struct call *inner = NULL;
    const struct family *family = call->library ? family_of(call->library->name) : NULL;
    /* A library rejects a bad argument before it calls anything. */
    if (is_bad_argument(call))
        return NULL;
    EACH (const struct call, earlier, facts->process->calls) {
        if (earlier == call)
            break;
        if (earlier->thread != call->thread || earlier->is_forwarded)
            continue;
        if (!family || !earlier->caller || family_of(earlier->caller->name) != family)
            inner = NULL;
        else if (earlier->status.code && !status_is_routine(earlier->function, earlier->status) &&
                 microseconds_between(earlier->when.time, call->when.time) <
                     IMMEDIATE_FAILURE_MICROSECONDS)
            inner = earlier;
    }
    return inner;
}

/* The excluded functions ask for host memory or for address space. */
bool ran_out_of_gpu_memory(const struct call *call)
{
    return call && status_means_no_memory(call->status) && !contains(call->function, "Host") &&
           !is_one_of(call->function, "cuInit cuMemAddressReserve");
}

const struct call *call_with_status(LIST(const struct call) calls, int code)
{
    EACH (const struct call, call, calls)
        if (status_is_cudas(call->status, code))
            return call;
    return NULL;
}

const struct call *call_with_value(LIST(const struct call) calls, const char *function_names)
{
    EACH (const struct call, call, calls)
        if (call->value.is_set && is_one_of(call->function, function_names))
            return call;
    return NULL;
}
