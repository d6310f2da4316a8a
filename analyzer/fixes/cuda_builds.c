#include "fixes/cuda_builds.h"

#include "analysis/owners.h"
#include "base/arena.h"
#include "base/text.h"
#include "fixes/installers.h"

// clang-format off
static const struct cuda_build {
    const char *framework;
    const char *wheel; /* NULL if it has the CPU build's name */
    const char *extra;
    const char *conda_package;
} cuda_builds[] = {
    {"PyTorch",     NULL,              NULL,       "pytorch-gpu"},
    {"JAX",         "jax",             "cuda12",   "jaxlib=*=*cuda*"},
    {"TensorFlow",  "tensorflow",      "and-cuda", "tensorflow-gpu"},
    {"onnxruntime", "onnxruntime-gpu", NULL,       "onnxruntime=*=*cuda*"},
};
// clang-format on

static void add_commands(const struct facts *facts, struct fix *fix, const struct cuda_build *build,
                         const struct package *owner)
{
    if (equal(owner->installer, "conda"))
        list_add(&fix->commands, install_command(facts, owner, build->conda_package));
    if (!is_wheel(owner))
        return;
    const char *name = or_else(build->wheel, owner->name);
    /* "2.9.1+cpu" is 2.9.1 to pip, which would leave it in place. */
    LIST(const char) version = split(owner->version, "+");
    const char *pin = version.count && !equal(name, "onnxruntime-gpu")
                          ? format("==%s", (const char *)version.items[0])
                          : "";
    if (!equal(name, "jax"))
        list_add(&fix->commands, uninstall_command(facts, owner));
    list_add(&fix->commands,
             install_command(
                 facts, owner,
                 format("%s%s%s", name, build->extra ? format("[%s]", build->extra) : "", pin)));
}

struct fix fix_by_installing_cuda_build(const struct facts *facts, const char *framework,
                                        const struct file *core)
{
    const struct host *host = &facts->model->trace->host;
    const struct package *owner = owner_of(facts, core);
    struct fix fix = {.summary = host->jetson ? "install NVIDIA's build of it for this JetPack"
                                              : "install its build for CUDA"};
    for (size_t i = 0; owner && pypi_has_cuda_builds(host) && i < COUNT_OF(cuda_builds); i++)
        if (equal(cuda_builds[i].framework, framework))
            add_commands(facts, &fix, &cuda_builds[i], owner);
    return fix;
}
