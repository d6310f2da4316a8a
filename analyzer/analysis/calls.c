#include "analysis/calls.h"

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

bool was_overcome(const struct facts *facts, const struct call *failure)
{
    bool is_for_a_handle = failure->watched && failure->watched->role == ROLE_CREATE;
    if ((status_is_survivable(failure->status) ||
         (status_means_no_memory(failure->status) && !is_for_a_handle)) &&
        !exited_with_failure(facts->process))
        return true;
    EACH (const struct call, call, facts->process->calls)
        if (!call->status.code && call->when.order > failure->when.order &&
            equal(call->function, failure->function))
            return true;
    return false;
}

/* A call is recorded when it returns, so the calls made inside it come just before it. */
const struct call *inner_failure_of(const struct facts *facts, const struct call *call)
{
    const struct call *inner = NULL;
    const struct family *family = call->library ? family_of(call->library->name) : NULL;
    /* A library rejects a bad argument before it calls anything. */
    if (contains(status_name(call->status), "BAD_PARAM") ||
        contains(status_name(call->status), "INVALID_VALUE"))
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
