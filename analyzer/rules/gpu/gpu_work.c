/* Failures after the driver started. NOT_INITIALIZED says no more here than elsewhere, so these
 * rules look at the last failure inside the call, and at what the process and its GPU are. */
#include "analysis/driver_init_state.h"

#include "base/arena.h"
#include "base/text.h"

static const char SPAWN[] =
    "start workers with spawn, as with multiprocessing.set_start_method('spawn'); or use CUDA only "
    "after the fork, which rules out even asking whether a GPU is available";

enum start { NOT_STARTED, PERHAPS_STARTED, STARTED };

/* A late shim may have missed the cuInit. A GPU that an ancestor holds or counted shows it. */
static enum start start_before_watching(const struct inquiry *inquiry,
                                        const struct driver_story *story)
{
    if (!story->driver || !story->driver->was_there_already)
        return NOT_STARTED;
    const struct process *parent = inquiry->process->forked_from;
    struct driver_story parents = {.calls = calls_with_inherited(parent)};
    const struct call *count = call_with_value(&parents, "cuDeviceGetCount cudaGetDeviceCount");
    EACH (const struct call, call, parents.calls)
        if (call->status.code && is_one_of(call->function, "cuInit cudaGetDeviceCount"))
            return NOT_STARTED;
    for (; parent; parent = parent->forked_from)
        if (holds_a_gpu(parent))
            return STARTED;
    return count && count->value.number > 0 ? STARTED : PERHAPS_STARTED;
}

static enum start start_before_fork(const struct inquiry *inquiry, const struct driver_story *story)
{
    if (!inquiry->process->forked_from)
        return NOT_STARTED;
    if (!story->start)
        return start_before_watching(inquiry, story);
    return list_has(inquiry->process->calls, story->start) ? NOT_STARTED : STARTED;
}

static void add_start(struct finding *finding, const struct driver_story *story)
{
    const struct object *caller = story->start ? story->start->caller : NULL;
    add_evidence(finding, "started by",
                 story->start ? format("cuInit%s, before the fork",
                                       caller ? format(" from %s", path_name(caller->path)) : "")
                              : "a call before watching began");
    finding->fix.summary = SPAWN;
}

bool judge_fork(struct inquiry *inquiry, const struct driver_story *story)
{
    const struct call *telltale =
        telltale_among(story, "CUDA_ERROR_NOT_INITIALIZED cudaErrorInitializationError "
                              "CUDNN_STATUS_NOT_INITIALIZED CUBLAS_STATUS_NOT_INITIALIZED");
    enum start start = telltale ? start_before_fork(inquiry, story) : NOT_STARTED;
    if (start == NOT_STARTED)
        return false;
    struct finding *finding = add_driver_finding(
        inquiry, story, "fork-after-init", telltale->moment,
        start == STARTED ? "this process was forked after CUDA had started, and so cannot use it"
                         : "this process cannot use CUDA, probably because it was forked after "
                           "CUDA had started");
    add_beneath(finding, story, story->refusal);
    if (start == STARTED) {
        add_start(finding, story);
        return true;
    }
    finding->severity = SEVERITY_WARNING;
    finding->leaves_doubt = true;
    finding->fix.summary = SPAWN;
    add_evidence(finding, "caution",
                 "the driver was loaded before watching began, so its start was not seen");
    return true;
}

/* PyTorch notices the fork itself, and raises without a call. Any other exception ends a child
 * with status 1 too, though a failed exec does not. */
void judge_silent_fork(struct inquiry *inquiry, const struct driver_story *story)
{
    const struct process *process = inquiry->process;
    bool has_pytorch = false;
    EACH (const struct object, object, process->objects)
        has_pytorch |= equal(object->name, "libtorch_cuda.so");
    if (!has_pytorch || start_before_fork(inquiry, story) != STARTED || process->calls.count ||
        process->ending.kind != ENDING_EXIT || process->ending.number != 1)
        return;
    struct finding *finding =
        add_finding(inquiry, "fork-after-init", SEVERITY_WARNING, last_moment(inquiry),
                    "a process that was forked after CUDA had started failed; it could not have "
                    "used CUDA");
    finding->leaves_doubt = true;
    add_start(finding, story);
    add_evidence(finding, "caution",
                 "this is the cause only if its error was \"Cannot re-initialize CUDA\"");
}

static void offer_no_preallocation(const struct process *process, struct fix *fix)
{
    static const struct {
        const char *library;
        struct setting setting;
    } takers[] = {
        {"xla_cuda_plugin", {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"}},
        {"libtensorflow_framework", {"TF_FORCE_GPU_ALLOW_GROWTH", "true"}},
    };
    EACH (const struct object, object, process->objects)
        for (size_t i = 0; i < COUNT_OF(takers); i++)
            if (equal(library_stem(object->path), takers[i].library))
                list_add_once(&fix->settings, &takers[i].setting);
}

/* The others ask for the host's memory or address space. */
static bool lacked_gpu_memory(const struct call *call)
{
    return call && status_means_no_memory(call->status) && !contains(call->function, "Host") &&
           !is_one_of(call->function, "cuInit cuMemAddressReserve");
}

bool judge_memory(struct inquiry *inquiry, const struct driver_story *story)
{
    const struct call *symptom = story->symptom;
    const struct call *telltale = lacked_gpu_memory(symptom) ? symptom : story->refusal;
    bool is_for_a_handle = symptom->watched && role_is_a_milestone(symptom->watched->role);
    if (!lacked_gpu_memory(telltale) || (!is_for_a_handle && !gave_up(inquiry->process)))
        return false;
    struct finding *finding = add_driver_finding(
        inquiry, story, "out-of-memory", telltale->moment,
        is_for_a_handle ? format("the GPU had no memory left for %s", symptom->function)
                        : "the GPU ran out of memory");
    add_beneath(finding, story, telltale);
    /* Only the first of its kind has a time, and allocators get over most. */
    if (!is_for_a_handle && !ended_soon_after(inquiry->process, symptom->moment)) {
        finding->severity = SEVERITY_WARNING;
        finding->leaves_doubt = true;
        add_evidence(finding, "caution", "the program went on for a while after the first time");
    }
    if (is_for_a_handle)
        offer_no_preallocation(inquiry->process, &finding->fix);
    finding->fix.summary =
        finding->fix.settings.count
            ? "keep the framework from taking most of the memory as it starts; if it is still "
              "short, see in nvidia-smi what else holds some"
            : "free some: see in nvidia-smi what else holds it, or use a smaller batch or model";
    return true;
}

/* A program that goes on to fail at something else did not die of this. */
static bool is_allocation_gone_by(const struct inquiry *inquiry, const struct call *call)
{
    if (!lacked_gpu_memory(call) || role_is_a_milestone(call->watched->role))
        return false;
    EACH (const struct call, later, inquiry->process->calls)
        if (later->moment.order > call->moment.order && is_open_failure(inquiry, later))
            return true;
    return false;
}

void judge_gpu_work(struct inquiry *inquiry)
{
    struct driver_story story = story_of(inquiry);
    const struct call *allocation = NULL;
    if (!story.start && !(inquiry->process->is_late && story.driver))
        return;
    EACH (const struct call, call, inquiry->process->calls) {
        if (!is_open_failure(inquiry, call))
            continue;
        if (is_allocation_gone_by(inquiry, call)) {
            list_add(&inquiry->explained_calls, allocation = call);
            continue;
        }
        story.symptom = call;
        story.refusal = failure_inside(inquiry, call);
        /* If the program's own allocations still failed, so would a new handle's. */
        if (!story.refusal && allocation && call->watched && call->watched->role == ROLE_CREATE)
            story.refusal = allocation;
        size_t explained = inquiry->explained_calls.count;
        if (!judge_fork(inquiry, &story) && !judge_memory(inquiry, &story) &&
            !judge_architecture(inquiry, &story) && !judge_minor_age(inquiry, &story))
            continue;
        /* What failed earlier has some other cause, and so may what follows a mere warning. */
        const struct finding *finding = list_last(&inquiry->findings);
        inquiry->explained_calls.count = explained;
        list_add(&inquiry->explained_calls, call);
        if (finding->severity == SEVERITY_CAUSE)
            explain_calls_from(inquiry, call->moment);
    }
    if (!has_a_cause(inquiry)) {
        judge_silent_fork(inquiry, &story);
        judge_cudnn_floor(inquiry, &story);
    }
}
