/* A build with no code for this GPU, which is too new for it or too old. */
#include "rules/gpu/architectures.h"

#include "analysis/driver_init_state.h"
#include "analysis/owners.h"
#include "base/text.h"
#include "fixes/installers.h"

static const char CODE[] = "arch-unsupported";

const char *describe_gpu_code(const struct file *file)
{
    struct list targets = main_gpu_targets(file->gpu_code);
    struct list names = {0};
    EACH (const struct gpu_target, target, targets)
        list_add(&names, gpu_target_name(target));
    return names.count ? join(names, " ") : NULL;
}

/* NVRTC holds no kernels, and cuDNN drops a GPU before it drops the last code for it. */
static enum fit fit_of_file(const struct file *file, int64_t capability)
{
    int major = version_part(file->version, 0);
    if (!capability)
        return FIT_UNKNOWN;
    if (is_in_family(file->path, FAMILY_CUDNN) &&
        capability < lowest_capability_of_cudnn(file->version))
        return FIT_GPU_TOO_OLD;
    if (!is_in_family(file->path, FAMILY_NVRTC) || version_part(file->version, 1) < 0)
        return fit_of(file->gpu_code, capability);
    if (last_cuda_major_for(capability) && major > last_cuda_major_for(capability))
        return FIT_GPU_TOO_OLD;
    return major * 1000L + version_part(file->version, 1) * 10L < first_cuda_for(capability)
               ? FIT_GPU_TOO_NEW
               : FIT_UNKNOWN;
}

/* Which GPU a call was for is not recorded, so a status that tells nothing needs all to misfit. */
static struct wrong_build find_wrong_build(const struct facts *facts, struct list files,
                                           bool will_one_do)
{
    struct list gpus = gpus_of(facts->model, facts->process);
    EACH (const struct file, file, files) {
        struct wrong_build wrong = {0};
        size_t count = 0;
        EACH (const struct gpu, gpu, gpus) {
            enum fit fit = fit_of_file(file, gpu->capability);
            if (is_misfit(fit) && !count++)
                wrong = (struct wrong_build){file, gpu, fit};
        }
        if (count && (will_one_do || count == gpus.count))
            return wrong;
    }
    return (struct wrong_build){0};
}

const char *summarise_wrong_build(const struct facts *facts, struct wrong_build wrong)
{
    const char *name = name_of_requester(facts, &(struct requester){wrong.file, NULL});
    return format("this build of %s has no code for compute capability %s%s", name,
                  capability_text(wrong.gpu->capability),
                  wrong.fit == FIT_GPU_TOO_OLD   ? ": the GPU is too old for it"
                  : wrong.fit == FIT_GPU_TOO_NEW ? ": the GPU is too new for it"
                                                 : "");
}

static const char *cuda_to_look_for(struct wrong_build wrong)
{
    int64_t capability = wrong.gpu->capability;
    if (wrong.fit == FIT_GPU_TOO_OLD && last_cuda_major_for(capability))
        return format(", which takes CUDA %d or older", last_cuda_major_for(capability));
    return wrong.fit == FIT_GPU_TOO_NEW && first_cuda_for(capability)
               ? format(", which takes CUDA %s or newer",
                        cuda_release_text(first_cuda_for(capability)))
               : "";
}

/* On PyPI, 2.7 is the last for CUDA 12.6 and so for Maxwell and Pascal; 2.8 to 2.10 are for 12.8.
 */
static const char *pytorch_for(const struct facts *facts, struct wrong_build wrong)
{
    int64_t capability = wrong.gpu->capability;
    if (driver_cuda_of(facts->process) < 12000 || !pypi_has_cuda_builds(&facts->model->trace->host))
        return NULL;
    if (wrong.fit == FIT_GPU_TOO_OLD)
        return capability >= 50 && capability < 75 ? "torch==2.7.1" : NULL;
    if (wrong.fit != FIT_GPU_TOO_NEW || !first_cuda_for(capability))
        return NULL;
    return driver_cuda_of(facts->process) >= 13000 ? "torch>=2.11" : "torch>=2.8,<2.11";
}

static struct fix fix_wrong_build(const struct facts *facts, struct wrong_build wrong)
{
    const struct package *owner = owner_of(facts, wrong.file);
    const char *capability = capability_text(wrong.gpu->capability);
    bool is_cudnn = is_in_family(wrong.file->path, FAMILY_CUDNN);
    if (!owner && !family_of(wrong.file->path))
        return (struct fix){.summary =
                                format("rebuild it for this GPU%s: nvcc -arch=sm_%ld, "
                                       "CMAKE_CUDA_ARCHITECTURES=%ld or TORCH_CUDA_ARCH_LIST=%s",
                                       cuda_to_look_for(wrong), wrong.gpu->capability,
                                       wrong.gpu->capability, capability)};
    /* A framework that pins the library has to change with it. */
    const struct package *pinner = owner ? strictest_requirement(facts, owner->name).by : NULL;
    const struct package *chosen = pinner && equal(pinner->name, "torch") ? pinner : owner;
    const char *requirement = NULL;
    struct fix fix = {.summary = format("install a build of %s for compute capability %s%s",
                                        chosen ? chosen->name : title_of(wrong.file), capability,
                                        cuda_to_look_for(wrong))};
    if (chosen && equal(chosen->name, "torch") && is_wheel(chosen)) {
        requirement = pytorch_for(facts, wrong);
        fix.summary = format("%s, with torchvision and torchaudio to match", fix.summary);
    } else if (is_cudnn && wrong.fit == FIT_GPU_TOO_OLD && wrong.gpu->capability >= 50) {
        fix.summary = "install cuDNN 9.10 for CUDA 12, the last that runs on this GPU";
        if (chosen && is_one_of(chosen->name, "nvidia-cudnn-cu12 cudnn libcudnn"))
            requirement = format("%s<9.11", chosen->name);
    }
    list_add(&fix.commands, requirement ? install_command(facts, chosen, requirement) : NULL);
    return fix;
}

void explain_wrong_build(const struct facts *facts, struct finding *finding,
                         struct wrong_build wrong)
{
    finding->library = soname_of(wrong.file);
    add_evidence(finding, "GPU", describe_gpu(wrong.gpu));
    add_evidence(finding, "library", describe_file(wrong.file));
    if (is_misfit(fit_of(wrong.file->gpu_code, wrong.gpu->capability)))
        add_evidence(finding, "has code", describe_gpu_code(wrong.file));
    struct list gpus = gpus_of(facts->model, facts->process);
    EACH (const struct gpu, gpu, gpus) {
        if (gpu->capability && !is_misfit(fit_of_file(wrong.file, gpu->capability))) {
            add_evidence(finding, "would do",
                         format("GPU %ld, which CUDA_VISIBLE_DEVICES can choose: %s", gpu->index,
                                describe_gpu(gpu)));
            break;
        }
    }
    finding->fix = fix_wrong_build(facts, wrong);
}

/* The status is plain enough, though the code was made at run time or the GPU is not known. */
static void report_unknown_build(struct facts *facts, const struct driver_init_state *init,
                                 const struct call *matching_call, struct list files)
{
    struct list gpus = gpus_of(facts->model, facts->process);
    struct finding *finding =
        add_driver_finding(facts, init, CODE, matching_call->when,
                           "the code that the program gave the GPU was built for another one");
    add_inner_call(finding, init, matching_call);
    EACH (const struct gpu, gpu, gpus)
        add_evidence(finding, "GPU", describe_gpu(gpu));
    if (files.count) {
        add_evidence(finding, "library", describe_file(files.items[0]));
        add_evidence(finding, "has code", describe_gpu_code(files.items[0]));
    }
    finding->fix.summary = "install a build for this GPU, or rebuild for it, and clear any cache "
                           "of kernels that were compiled for another";
}

bool diagnose_architecture(struct facts *facts, const struct driver_init_state *init)
{
    const struct call *symptom = init->symptom;
    const struct call *no_code =
        matching_call_among(init, "cudaErrorNoKernelImageForDevice CUDA_ERROR_NO_BINARY_FOR_GPU");
    const struct call *matching_call =
        no_code ? no_code
                : matching_call_among(init,
                                      "cudaErrorInvalidDeviceFunction CUBLAS_STATUS_ARCH_MISMATCH "
                                      "CUDNN_STATUS_ARCH_MISMATCH "
                                      "CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH");
    struct list files = gpu_code_files_of(facts, symptom);
    if (status_is_named(symptom->status, "NVRTC_ERROR_INVALID_OPTION") && symptom->library &&
        exited_with_failure(facts->process))
        list_add(&files, symptom->library->requester.file);
    struct wrong_build wrong = find_wrong_build(facts, files, matching_call);
    if (wrong.file) {
        struct finding *finding = add_driver_finding(facts, init, CODE, symptom->when,
                                                     summarise_wrong_build(facts, wrong));
        add_inner_call(finding, init, matching_call);
        explain_wrong_build(facts, finding, wrong);
        return true;
    }
    /* Programs try one image after another, so only the last that a failing one tried counts. */
    if (!no_code || !exited_with_failure(facts->process) ||
        !ended_soon_after(facts->process, no_code->when))
        return false;
    report_unknown_build(facts, init, no_code, files);
    return true;
}

/* PyTorch asks cuDNN for its version, and raises if the GPU is too old for it. */
void diagnose_cudnn_floor(struct facts *facts, const struct driver_init_state *init)
{
    const struct call *query = call_with_value(init, "cudnnGetVersion");
    struct list files = {0};
    EACH (const struct call, call, init->calls)
        if (equal(call->function, "cudnnCreate") && !call->status.code)
            return;
    if (!query || !query->library || !exited_with_failure(facts->process))
        return;
    list_add(&files, query->library->requester.file);
    /* PyTorch refuses if any GPU is too old, whether or not it would use that one. */
    bool is_pytorch = query->caller && starts_with(query->caller->name, "libtorch");
    struct wrong_build wrong = find_wrong_build(facts, files, is_pytorch);
    if (wrong.fit != FIT_GPU_TOO_OLD)
        return;
    bool is_sure = ended_soon_after(facts->process, query->when);
    struct finding *finding = add_finding(facts, CODE, is_sure ? SEVERITY_CAUSE : SEVERITY_WARNING,
                                          query->when, summarise_wrong_build(facts, wrong));
    finding->makes_verdict_unknown = true;
    add_call_evidence(finding, "asked", query);
    add_evidence(finding, "caution", "no call failed; the error above may be about something else");
    explain_wrong_build(facts, finding, wrong);
}
