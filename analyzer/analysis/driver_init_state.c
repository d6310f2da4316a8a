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

struct driver_story story_of(const struct inquiry *inquiry)
{
    struct driver_story story = {.calls = calls_with_inherited(inquiry->process),
                                 .driver = loaded_driver(inquiry->process)};
    EACH (const struct call, call, inquiry->process->calls)
        if (is_programs_failure(call) && could_be_the_drivers_fault(call) &&
            needs_the_driver(call->watched) &&
            (!story.symptom || (is_driver_call(story.symptom) && !is_driver_call(call))))
            story.symptom = call;
    EACH (const struct call, call, story.calls) {
        if (equal(call->function, "cuInit") && !call->status.code)
            story.start = call;
        if (call->status.code && !story.refusal && is_driver_call(call) &&
            (call->watched->role == ROLE_INIT || starts_with(call->function, "cuCtxCreate")))
            story.refusal = call;
    }
    /* A runtime that is loaded with RTLD_DEEPBIND, say, shows only its own status. */
    if (!story.refusal && !story.start && story.symptom &&
        story.symptom->watched->api == API_RUNTIME)
        story.refusal = story.symptom;
    return story;
}

const struct call *call_with_status(const struct driver_story *story, int code)
{
    EACH (const struct call, call, story->calls)
        if (status_is_cudas(call->status, code))
            return call;
    return NULL;
}

const struct call *call_with_value(const struct driver_story *story, const char *functions)
{
    EACH (const struct call, call, story->calls)
        if (call->value.is_set && is_one_of(call->function, functions))
            return call;
    return NULL;
}

bool asks_for_the_gpu(const struct inquiry *inquiry, const struct object *caller)
{
    const struct family *family = caller ? family_of(caller->name) : NULL;
    if (!family || family->id == FAMILY_RUNTIME)
        return true;
    return !family->probes_driver && ending_is_failure(inquiry->process->ending);
}

void explain_driver_failures(struct inquiry *inquiry)
{
    EACH (const struct call, call, inquiry->process->calls)
        if (is_programs_failure(call) && could_be_the_drivers_fault(call))
            list_add(&inquiry->explained_calls, call);
}

struct finding *add_driver_finding(struct inquiry *inquiry, const struct driver_story *story,
                                   const char *code, struct moment moment, const char *summary)
{
    struct finding *finding = add_finding(
        inquiry, code, SEVERITY_CAUSE, story->symptom ? story->symptom->moment : moment, summary);
    finding->library = "libcuda.so.1";
    add_call_evidence(finding, "symptom", story->symptom);
    /* PyTorch, for one, counts GPUs in any backward pass. */
    if (story->symptom && equal(story->symptom->function, "cudaGetDeviceCount") &&
        !inquiry->model->trace->check)
        add_evidence(
            finding, "caution",
            "if this job is meant to run on the CPU, this is harmless and any error is its own");
    explain_driver_failures(inquiry);
    return finding;
}

void add_beneath(struct finding *finding, const struct driver_story *story, const struct call *call)
{
    if (call != story->symptom)
        add_call_evidence(finding, "beneath", call);
}

const struct call *telltale_among(const struct driver_story *story, const char *status_names)
{
    if (status_is_named(story->symptom->status, status_names))
        return story->symptom;
    return story->refusal && status_is_named(story->refusal->status, status_names) ? story->refusal
                                                                                   : NULL;
}

struct list code_behind(const struct inquiry *inquiry, const struct call *symptom)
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
        list_add(&files, symptom->caller->asker.file);
    /* The other libraries keep kernels outside the section that we read. */
    if ((api == API_CUDNN || api == API_CUBLAS) && symptom->library) {
        struct list kin = loaded_kin_of(inquiry, symptom->library->asker.file);
        EACH (const struct object, object, kin)
            list_add(&files, object->asker.file);
    }
    return files;
}
