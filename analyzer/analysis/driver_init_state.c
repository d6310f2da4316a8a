#include "analysis/driver_init_state.h"

#include "base/text.h"

bool is_driver_call(const struct call *call)
{
    return call->watched && call->watched->api == API_DRIVER;
}

static bool could_be_the_drivers_fault(const struct call *call)
{
    return call->watched && call->watched->api != API_NVRTC &&
           call->watched->api != API_NVJITLINK && !status_means_library_not_loaded(call->status) &&
           !status_means_mixed_releases(call->status);
}

/* Any call of the runtime starts the driver. NVML's does not, and is only a look around. */
static bool needs_the_driver(const struct watched *function)
{
    return function->api == API_RUNTIME || starts_with(watched_name(function), "cuCtxCreate") ||
           (role_is_a_milestone(function->role) && function->api != API_NVML);
}

struct driver_init_state driver_init_state_of(const struct facts *facts)
{
    struct driver_init_state init = {.calls = calls_with_inherited(facts->process),
                                     .driver = loaded_driver(facts->process)};
    EACH (const struct call, call, facts->process->calls)
        if (is_programs_failure(call) && could_be_the_drivers_fault(call) &&
            needs_the_driver(call->watched) &&
            (!init.symptom || (is_driver_call(init.symptom) && !is_driver_call(call))))
            init.symptom = call;
    EACH (const struct call, call, init.calls) {
        if (equal(call->function, "cuInit") && !call->status.code)
            init.start = call;
        if (call->status.code && !init.inner_failure && is_driver_call(call) &&
            (call->watched->role == ROLE_INIT || starts_with(call->function, "cuCtxCreate")))
            init.inner_failure = call;
    }
    /* A runtime that is loaded with RTLD_DEEPBIND, say, shows only its own status. */
    if (!init.inner_failure && !init.start && init.symptom &&
        init.symptom->watched->api == API_RUNTIME)
        init.inner_failure = init.symptom;
    return init;
}

const struct call *call_with_status(const struct driver_init_state *init, int code)
{
    EACH (const struct call, call, init->calls)
        if (status_is_cudas(call->status, code))
            return call;
    return NULL;
}

const struct call *call_with_value(const struct driver_init_state *init, const char *functions)
{
    EACH (const struct call, call, init->calls)
        if (call->value.is_set && is_one_of(call->function, functions))
            return call;
    return NULL;
}

bool asks_for_the_gpu(const struct facts *facts, const struct object *caller)
{
    const struct family *family = caller ? family_of(caller->name) : NULL;
    if (!family || family->id == FAMILY_RUNTIME)
        return true;
    return !family->probes_driver && exit_status_is_failure(facts->process->exit_status);
}

void explain_driver_failures(struct facts *facts)
{
    EACH (const struct call, call, facts->process->calls)
        if (is_programs_failure(call) && could_be_the_drivers_fault(call))
            list_add(&facts->explained_calls, call);
}

struct finding *add_driver_finding(struct facts *facts, const struct driver_init_state *init,
                                   const char *code, struct event_time when, const char *summary)
{
    struct finding *finding = add_finding(facts, code, SEVERITY_CAUSE,
                                          init->symptom ? init->symptom->when : when, summary);
    finding->library = "libcuda.so.1";
    add_call_evidence(finding, "symptom", init->symptom);
    /* PyTorch, for one, counts GPUs in any backward pass. */
    if (init->symptom && equal(init->symptom->function, "cudaGetDeviceCount") &&
        !facts->model->trace->check)
        add_evidence(
            finding, "caution",
            "if this job is meant to run on the CPU, this is harmless and any error is its own");
    explain_driver_failures(facts);
    return finding;
}

void add_inner_call(struct finding *finding, const struct driver_init_state *init,
                    const struct call *call)
{
    if (call != init->symptom)
        add_call_evidence(finding, "beneath", call);
}

const struct call *matching_call_among(const struct driver_init_state *init,
                                       const char *status_names)
{
    if (status_is_named(init->symptom->status, status_names))
        return init->symptom;
    return init->inner_failure && status_is_named(init->inner_failure->status, status_names)
               ? init->inner_failure
               : NULL;
}

struct list gpu_code_files_of(const struct facts *facts, const struct call *symptom)
{
    struct list files = {0};
    if (!symptom->watched)
        return files;
    enum api api = symptom->watched->api;
    bool runs_callers_code =
        contains(symptom->function, "Launch") || contains(symptom->function, "Func") ||
        contains(symptom->function, "Kernel") || starts_with(symptom->function, "cuModule") ||
        starts_with(symptom->function, "cuLibrary");
    if ((api == API_RUNTIME || api == API_DRIVER) && runs_callers_code && symptom->caller)
        list_add(&files, symptom->caller->requester.file);
    /* The other libraries keep kernels outside the section that we read. */
    if ((api == API_CUDNN || api == API_CUBLAS) && symptom->library) {
        struct list same_family = loaded_parts_of(facts, symptom->library->requester.file);
        EACH (const struct object, object, same_family)
            list_add(&files, object->requester.file);
    }
    return files;
}
