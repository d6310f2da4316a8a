/* A driver runs builds for a later minor version of its CUDA, except for their PTX and for
 * functions that the later version added. */
#include "rules/rule.h"

#include "analysis/failure.h"
#include "analysis/gpu_code.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/driver_findings.h"
#include "fixes/driver_upgrade.h"
#include "model/gpus.h"
#include "nvidia/architectures.h"
#include "nvidia/libraries.h"

static const struct file *file_with_newer_ptx(const struct facts *facts, const struct call *symptom,
                                              int64_t driver_cuda)
{
    LIST(const struct file) files = gpu_code_files_of(facts, symptom);
    LIST(const struct gpu) gpus = gpus_of(facts->model, facts->process);
    EACH (const struct file, file, files) {
        size_t count = 0;
        EACH (const struct gpu, gpu, gpus)
            count += needs_newer_ptx(file, gpu, driver_cuda);
        if (count && count == gpus.count)
            return file;
    }
    return NULL;
}

static int64_t release_of_compiler(const struct file *file)
{
    bool makes_ptx = is_main_library(file->path) && family_of(file->path)->is_compiler;
    return makes_ptx && version_part(file->version, 1) >= 0
               ? version_part(file->version, 0) * 1000L + version_part(file->version, 1) * 10L
               : 0;
}

struct finding *diagnose_driver_minor_too_old(const struct facts *facts,
                                              const struct failure *failure)
{
    int64_t cuda = driver_cuda_of(facts->process);
    const struct call *matching_call = matching_call_among(
        failure, "cudaErrorUnsupportedPtxVersion CUDA_ERROR_UNSUPPORTED_PTX_VERSION "
                 "cudaErrorCallRequiresNewerDriver CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER "
                 "CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER");
    const struct file *file = file_with_newer_ptx(facts, failure->call, cuda);
    if (!matching_call && !file)
        return NULL;
    bool is_ptx = !matching_call || matching_call->status.code == CUDA_PTX_TOO_NEW;
    LIST(const struct file) suspects = gpu_code_files_of(facts, failure->call);
    if (!file && !is_ptx && failure->call->library)
        list_add(&suspects, failure->call->library->requester.file);
    EACH (const struct file, suspect, suspects)
        if (!file && cuda_built_with(facts, suspect) > cuda)
            file = suspect;
    int64_t wanted = file ? cuda_built_with(facts, file) : 0;
    EACH (const struct object, object, facts->process->objects) {
        if (!file && is_ptx && release_of_compiler(object->requester.file) > cuda) {
            file = object->requester.file;
            wanted = release_of_compiler(file);
        }
    }
    /* cuDNN also returns this status for a driver that is too new. */
    if (!file && matching_call && matching_call->status.table == STATUSES_CUDNN)
        return NULL;
    struct finding *finding = new_driver_finding(
        facts, failure, CODE_DRIVER_TOO_OLD, failure->call->when,
        format("%s %s %s, but the %s",
               file ? name_of_requester(facts, &(struct requester){file, NULL}) : "the program",
               is_ptx ? "gives this GPU PTX code from" : "needs a function from",
               wanted ? format("CUDA %s", cuda_release_text(wanted)) : "a newer CUDA",
               describe_driver_cuda(facts)));
    add_inner_call(finding, failure, matching_call);
    explain_new_ptx(facts, finding, file, wanted, cuda);
    return finding;
}
