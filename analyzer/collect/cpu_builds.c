#include "collect/cpu_builds.h"

#include "base/arena.h"
#include "collect/install_dirs.h"

// clang-format off
static const struct {
    const char *framework;
    const char *dir, *core; /* how the core's directory ends, and how its name starts */
    const char *gpu_parts;     /* from that directory; NULL if the core itself holds the kernels */
} cores[] = {
    {"PyTorch",     "",        "libtorch_cpu.so",
     "libtorch_cuda*.so libtorch_hip.so libtorch_xpu.so"},
    {"JAX",         "/jaxlib", "_jax.so",          "../jax_plugins/*/*.so cuda/_*.so"},
    {"JAX",         "/jaxlib", "xla_extension.so", "../jax_plugins/*/*.so cuda/_*.so"},
    {"onnxruntime", "",        "onnxruntime_pybind11_state",
     "*_providers_cuda.so *_providers_rocm.so *_providers_migraphx.so"},
    {"TensorFlow",  "",        "libtensorflow_cc.so", NULL},
    {"CTranslate2", "",        "libctranslate2",      NULL},
};
// clang-format on

const char *cpu_build_of(const struct file *file, const struct elf_file *elf)
{
    for (size_t i = 0; elf->elf && i < COUNT_OF(cores); i++) {
        if (!starts_with(path_basename(file->path), cores[i].core) ||
            !ends_with(path_dirname(file->path), cores[i].dir))
            continue;
        struct list parts = {0};
        add_matching(&parts, path_dirname(file->path), cores[i].gpu_parts);
        bool has_gpu_parts =
            cores[i].gpu_parts ? parts.count : elf_file_section(elf, ".nv_fatbin").size;
        return has_gpu_parts ? NULL : cores[i].framework;
    }
    return NULL;
}
