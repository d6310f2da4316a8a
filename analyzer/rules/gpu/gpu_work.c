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
static enum start start_before_watching(const struct facts *facts,
                                        const struct driver_init_state *init)
{
    if (!init->driver || !init->driver->was_loaded_before_shim)
        return NOT_STARTED;
    const struct process *parent = facts->process->forked_from;
    struct driver_init_state parents = {.calls = calls_with_inherited(parent)};
    const struct call *count = call_with_value(&parents, "cuDeviceGetCount cudaGetDeviceCount");
    EACH (const struct call, call, parents.calls)
        if (call->status.code && is_one_of(call->function, "cuInit cudaGetDeviceCount"))
            return NOT_STARTED;
    for (; parent; parent = parent->forked_from)
        if (holds_a_gpu(parent))
            return STARTED;
    return count && count->value.number > 0 ? STARTED : PERHAPS_STARTED;
}

static enum start start_before_fork(const struct facts *facts, const struct driver_init_state *init)
{
    if (!facts->process->forked_from)
        return NOT_STARTED;
    if (!init->start)
        return start_before_watching(facts, init);
    return list_has(facts->process->calls, init->start) ? NOT_STARTED : STARTED;
}

static void add_start(struct finding *finding, const struct driver_init_state *init)
{
    const struct object *caller = init->start ? init->start->caller : NULL;
    add_evidence(finding, "started by",
                 init->start ? format("cuInit%s, before the fork",
                                      caller ? format(" from %s", path_basename(caller->path)) : "")
                             : "a call before watching began");
    finding->fix.summary = SPAWN;
}

bool diagnose_fork(struct facts *facts, const struct driver_init_state *init)
{
    const struct call *matching_call =
        matching_call_among(init, "CUDA_ERROR_NOT_INITIALIZED cudaErrorInitializationError "
                                  "CUDNN_STATUS_NOT_INITIALIZED CUBLAS_STATUS_NOT_INITIALIZED");
    enum start start = matching_call ? start_before_fork(facts, init) : NOT_STARTED;
    if (start == NOT_STARTED)
        return false;
    struct finding *finding = add_driver_finding(
        facts, init, "fork-after-init", matching_call->when,
        start == STARTED ? "this process was forked after CUDA had started, and so cannot use it"
                         : "this process cannot use CUDA, probably because it was forked after "
                           "CUDA had started");
    add_inner_call(finding, init, init->inner_failure);
    if (start == STARTED) {
        add_start(finding, init);
        return true;
    }
    finding->severity = SEVERITY_WARNING;
    finding->makes_verdict_unknown = true;
    finding->fix.summary = SPAWN;
    add_evidence(finding, "caution",
                 "the driver was loaded before watching began, so its start was not seen");
    return true;
}

/* PyTorch notices the fork itself, and raises without a call. Any other exception ends a child
 * with status 1 too, though a failed exec does not. */
void diagnose_silent_fork(struct facts *facts, const struct driver_init_state *init)
{
    const struct process *process = facts->process;
    bool has_pytorch = false;
    EACH (const struct object, object, process->objects)
        has_pytorch |= equal(object->name, "libtorch_cuda.so");
    if (!has_pytorch || start_before_fork(facts, init) != STARTED || process->calls.count ||
        process->exit_status.kind != EXIT_WITH_CODE || process->exit_status.number != 1)
        return;
    struct finding *finding =
        add_finding(facts, "fork-after-init", SEVERITY_WARNING, time_of_last_event(facts),
                    "a process that was forked after CUDA had started failed; it could not have "
                    "used CUDA");
    finding->makes_verdict_unknown = true;
    add_start(finding, init);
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

bool diagnose_memory(struct facts *facts, const struct driver_init_state *init)
{
    const struct call *symptom = init->symptom;
    const struct call *matching_call = lacked_gpu_memory(symptom) ? symptom : init->inner_failure;
    bool is_for_a_handle = symptom->watched && role_is_a_milestone(symptom->watched->role);
    if (!lacked_gpu_memory(matching_call) ||
        (!is_for_a_handle && !exited_with_failure(facts->process)))
        return false;
    struct finding *finding = add_driver_finding(
        facts, init, "out-of-memory", matching_call->when,
        is_for_a_handle ? format("the GPU had no memory left for %s", symptom->function)
                        : "the GPU ran out of memory");
    add_inner_call(finding, init, matching_call);
    /* Only the first of its kind has a time, and allocators get over most. */
    if (!is_for_a_handle && !ended_soon_after(facts->process, symptom->when)) {
        finding->severity = SEVERITY_WARNING;
        finding->makes_verdict_unknown = true;
        add_evidence(finding, "caution", "the program went on for a while after the first time");
    }
    if (is_for_a_handle)
        offer_no_preallocation(facts->process, &finding->fix);
    finding->fix.summary =
        finding->fix.settings.count
            ? "keep the framework from taking most of the memory as it starts; if it is still "
              "short, see in nvidia-smi what else holds some"
            : "free some: see in nvidia-smi what else holds it, or use a smaller batch or model";
    return true;
}

/* A program that goes on to fail at something else did not die of this. */
static bool is_allocation_gone_by(const struct facts *facts, const struct call *call)
{
    if (!lacked_gpu_memory(call) || role_is_a_milestone(call->watched->role))
        return false;
    EACH (const struct call, later, facts->process->calls)
        if (later->when.order > call->when.order && is_unexplained_call(facts, later))
            return true;
    return false;
}

void diagnose_gpu_work(struct facts *facts)
{
    struct driver_init_state init = driver_init_state_of(facts);
    const struct call *allocation = NULL;
    if (!init.start && !(facts->process->is_late && init.driver))
        return;
    EACH (const struct call, call, facts->process->calls) {
        if (!is_unexplained_call(facts, call))
            continue;
        if (is_allocation_gone_by(facts, call)) {
            list_add(&facts->explained_calls, allocation = call);
            continue;
        }
        init.symptom = call;
        init.inner_failure = failure_inside(facts, call);
        /* If the program's own allocations still failed, so would a new handle's. */
        if (!init.inner_failure && allocation && call->watched &&
            call->watched->role == ROLE_CREATE)
            init.inner_failure = allocation;
        size_t explained = facts->explained_calls.count;
        if (!diagnose_fork(facts, &init) && !diagnose_memory(facts, &init) &&
            !diagnose_architecture(facts, &init) && !diagnose_minor_age(facts, &init))
            continue;
        /* What failed earlier has some other cause, and so may what follows a mere warning. */
        const struct finding *finding = list_last(&facts->findings);
        facts->explained_calls.count = explained;
        list_add(&facts->explained_calls, call);
        if (finding->severity == SEVERITY_CAUSE)
            explain_calls_from(facts, call->when);
    }
    if (!has_a_cause(facts)) {
        diagnose_silent_fork(facts, &init);
        diagnose_cudnn_floor(facts, &init);
    }
}
