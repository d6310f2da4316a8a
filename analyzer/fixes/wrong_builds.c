#include "fixes/wrong_builds.h"

#include "analysis/gpu_code.h"
#include "analysis/owners.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "fixes/installers.h"
#include "loader/disk.h"
#include "model/gpus.h"
#include "nvidia/architectures.h"
#include "nvidia/libraries.h"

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
    LIST(const struct gpu) gpus = gpus_of(facts->model, facts->process);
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
