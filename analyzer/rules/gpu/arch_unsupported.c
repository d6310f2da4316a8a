/* A build has no code for this GPU, which is too new or too old for it. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/driver_init_state.h"
#include "analysis/failure.h"
#include "analysis/gpu_code.h"
#include "analysis/process_exit.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "fixes/wrong_builds.h"
#include "model/gpus.h"
#include "nvidia/frameworks.h"
#include "nvidia/statuses.h"

/* For a status that is unambiguous, where the code was compiled at run time or the GPU is not
 * known. */
static struct finding *report_unknown_build(const struct facts *facts,
                                            const struct failure *failure,
                                            const struct call *matching_call,
                                            LIST(const struct file) files)
{
    LIST(const struct gpu) gpus = gpus_of(facts->model, facts->process);
    struct finding *finding =
        new_driver_finding(facts, failure, CODE_ARCH_UNSUPPORTED, matching_call->when,
                           "the program's GPU code was built for a different GPU");
    add_inner_call(finding, failure, matching_call);
    EACH (const struct gpu, gpu, gpus)
        add_evidence(finding, "GPU", describe_gpu(gpu));
    if (files.count) {
        add_evidence(finding, "library", describe_file(files.items[0]));
        add_evidence(finding, "has code for", describe_gpu_code(files.items[0]));
    }
    finding->fix.summary = "install a build for this GPU, or rebuild for it, and clear any cached "
                           "kernels that were compiled for a different GPU";
    return finding;
}

struct finding *diagnose_arch_unsupported(const struct facts *facts, const struct failure *failure)
{
    const struct call *symptom = failure->call;
    const struct call *no_code = matching_call_among(
        failure, "cudaErrorNoKernelImageForDevice CUDA_ERROR_NO_BINARY_FOR_GPU");
    const struct call *matching_call =
        no_code ? no_code
                : matching_call_among(failure,
                                      "cudaErrorInvalidDeviceFunction CUBLAS_STATUS_ARCH_MISMATCH "
                                      "CUDNN_STATUS_ARCH_MISMATCH "
                                      "CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH");
    LIST(const struct file) files = gpu_code_files_of(facts, symptom);
    if (status_is_named(symptom->status, "NVRTC_ERROR_INVALID_OPTION") && symptom->library &&
        (exited_with_failure(facts->process) || was_reported(facts, symptom)))
        list_add(&files, symptom->library->requester.file);
    struct wrong_build wrong = find_wrong_build(facts, files, matching_call);
    if (wrong.file) {
        struct finding *finding =
            new_driver_finding(facts, failure, CODE_ARCH_UNSUPPORTED, symptom->when,
                               summarise_wrong_build(facts, wrong));
        add_inner_call(finding, failure, matching_call);
        explain_wrong_build(facts, finding, wrong);
        return finding;
    }
    /* Programs try one kernel image after another, so this counts only if the process said so, or
     * failed next. */
    if (!no_code || (!was_reported(facts, symptom) &&
                     (!exited_with_failure(facts->process) ||
                      !ended_soon_after(facts->process, no_code->last_repeat))))
        return NULL;
    return report_unknown_build(facts, failure, no_code, files);
}

/* PyTorch asks cuDNN for its version, and raises if the GPU is too old for it. */
struct finding *diagnose_gpu_too_old_for_cudnn(const struct facts *facts,
                                               const struct failure *failure)
{
    (void)failure;
    const struct call *query = call_with_value(facts->calls, "cudnnGetVersion");
    LIST(const struct file) files = {0};
    EACH (const struct call, call, facts->calls)
        if (equal(call->function, "cudnnCreate") && !call->status.code)
            return NULL;
    if (!may_have_used_the_gpu(facts) || !query || !query->library ||
        !exited_with_failure(facts->process))
        return NULL;
    list_add(&files, query->library->requester.file);
    const struct framework *framework =
        query->caller ? framework_of_library(query->caller->name) : NULL;
    struct wrong_build wrong =
        find_wrong_build(facts, files, framework && framework->checks_every_gpu);
    if (wrong.fit != FIT_GPU_TOO_OLD)
        return NULL;
    bool is_sure = ended_soon_after(facts->process, query->when);
    struct finding *finding =
        new_finding(facts, CODE_ARCH_UNSUPPORTED, is_sure ? SEVERITY_CAUSE : SEVERITY_WARNING,
                    query->when, summarise_wrong_build(facts, wrong));
    finding->makes_verdict_unknown = true;
    add_call_evidence(finding, "last query", query);
    add_evidence(finding, "caution", "no call failed; the error above may be about something else");
    explain_wrong_build(facts, finding, wrong);
    return finding;
}
