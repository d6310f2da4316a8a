/* The GPU's memory is full. A library that cannot allocate a handle often says NOT_INITIALIZED. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/process_exit.h"
#include "base/arena.h"
#include "base/text.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "nvidia/frameworks.h"

static void offer_no_preallocation(const struct process *process, struct fix *fix)
{
    LIST(const struct framework) frameworks = {0};
    EACH (const struct object, object, process->objects)
        list_add_once(&frameworks, framework_preallocating_in(object->path));
    EACH (const struct framework, framework, frameworks)
        list_add(&fix->settings, NEW(struct setting, framework->preallocation.variable,
                                     framework->preallocation.value));
}

/* cuBLAS calls any failure of its allocation ALLOC_FAILED, even that of a broken GPU. */
static bool allocation_failed_otherwise(const struct failure *failure)
{
    const struct call *inner = failure->inner_call;
    return inner && contains(inner->function, "Alloc") && !status_means_no_memory(inner->status) &&
           !status_is_cudas(failure->call->status, CUDA_OUT_OF_MEMORY);
}

struct finding *diagnose_out_of_memory(const struct facts *facts, const struct failure *failure)
{
    const struct call *symptom = failure->call;
    const struct call *matching_call =
        ran_out_of_gpu_memory(symptom) ? symptom : failure->inner_call;
    bool is_for_a_handle = symptom->watched && role_is_a_milestone(symptom->watched->role);
    bool is_certain = is_for_a_handle || was_reported(facts, symptom);
    if (!ran_out_of_gpu_memory(matching_call) || allocation_failed_otherwise(failure) ||
        (!is_certain && !exited_with_failure(facts->process)))
        return NULL;
    struct finding *finding = new_driver_finding(
        facts, failure, CODE_OUT_OF_MEMORY, matching_call->when,
        is_for_a_handle ? format("the GPU had no memory left for %s", symptom->function)
                        : "the GPU ran out of memory");
    add_inner_call(finding, failure, matching_call);
    /* Allocators usually retry. */
    if (!is_certain && !ended_soon_after(facts->process, symptom->last_repeat)) {
        finding->severity = SEVERITY_WARNING;
        finding->makes_verdict_unknown = true;
        add_evidence(finding, "caution", "the program continued for a while after this happened");
    }
    if (is_for_a_handle)
        offer_no_preallocation(facts->process, &finding->fix);
    finding->fix.summary =
        finding->fix.settings.count
            ? "stop the framework from reserving most of the GPU memory at start-up; if that is "
              "not enough, check in nvidia-smi what else uses it"
            : "free GPU memory: check in nvidia-smi what else uses it, or use a smaller batch or "
              "model";
    return finding;
}
