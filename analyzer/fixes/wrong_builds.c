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
#include "nvidia/frameworks.h"
#include "nvidia/libraries.h"

static const char *cuda_to_look_for(struct wrong_build wrong)
{
    int64_t capability = wrong.gpu->capability;
    if (wrong.fit == FIT_GPU_TOO_OLD && last_cuda_major_for(capability))
        return format(", which needs CUDA %d or older", last_cuda_major_for(capability));
    return wrong.fit == FIT_GPU_TOO_NEW && first_cuda_for(capability)
               ? format(", which needs CUDA %s or newer",
                        cuda_release_text(first_cuda_for(capability)))
               : "";
}

/* The framework whose main wheel this is, if the table knows which releases suit which GPUs. */
static const struct framework *framework_with_gpu_releases(const struct package *package)
{
    const struct framework *framework = package ? framework_of_package(package->name) : NULL;
    return framework && framework->gpu_releases && equal(package->name, framework->module)
               ? framework
               : NULL;
}

static const char *advise_rebuild(struct wrong_build wrong)
{
    int64_t capability = wrong.gpu->capability;
    LIST(const char) variables = {0};
    for (const struct framework *framework = NULL; (framework = next_framework(framework));)
        if (framework->architecture_variable)
            list_add(&variables, format(" or %s=%s", framework->architecture_variable,
                                        capability_text(capability)));
    return format("rebuild it for this GPU%s: nvcc -arch=sm_%ld, CMAKE_CUDA_ARCHITECTURES=%ld%s",
                  cuda_to_look_for(wrong), capability, capability, join(variables, ""));
}

static struct fix fix_wrong_build(const struct facts *facts, struct wrong_build wrong)
{
    const struct package *owner = owner_of(facts, wrong.file);
    const char *capability = capability_text(wrong.gpu->capability);
    bool is_cudnn = is_in_family(wrong.file->path, FAMILY_CUDNN);
    if (!owner && !family_of(wrong.file->path))
        return (struct fix){.summary = advise_rebuild(wrong)};
    /* A framework that pins the library has to change with it. */
    const struct package *pinner = owner ? strictest_requirement(facts, owner->name).by : NULL;
    const struct package *chosen = framework_with_gpu_releases(pinner) ? pinner : owner;
    const struct framework *framework = framework_with_gpu_releases(chosen);
    const char *requirement = NULL;
    struct fix fix = {.summary = format("install a build of %s for compute capability %s%s",
                                        chosen ? chosen->name : title_of(wrong.file), capability,
                                        cuda_to_look_for(wrong))};
    if (framework && is_wheel(chosen)) {
        if (pypi_has_cuda_builds(&facts->model->trace->host))
            requirement = framework_release_for_gpu(framework, wrong.fit, wrong.gpu->capability,
                                                    driver_cuda_of(facts->process));
        if (framework->companions)
            fix.summary = format("%s, with matching %s", fix.summary, framework->companions);
    } else if (is_cudnn && wrong.fit == FIT_GPU_TOO_OLD && wrong.gpu->capability >= 50) {
        fix.summary = "install cuDNN 9.10 for CUDA 12, the last version that supports this GPU";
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
        add_evidence(finding, "has code for", describe_gpu_code(wrong.file));
    LIST(const struct gpu) gpus = gpus_of(facts->model, facts->process);
    EACH (const struct gpu, gpu, gpus) {
        if (gpu->capability && !is_misfit(fit_of_file(wrong.file, gpu->capability))) {
            add_evidence(finding, "usable copy",
                         format("GPU %ld, which you can select with CUDA_VISIBLE_DEVICES: %s",
                                gpu->index, describe_gpu(gpu)));
            break;
        }
    }
    finding->fix = fix_wrong_build(facts, wrong);
}
