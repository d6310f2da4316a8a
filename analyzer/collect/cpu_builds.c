#include "collect/cpu_builds.h"

#include "base/text.h"
#include "collect/install_dirs.h"
#include "elf/elf_file.h"
#include "nvidia/frameworks.h"

static bool is_core(const char *path, const struct core_library *core)
{
    return starts_with(path_basename(path), core->prefix) &&
           (!core->dir_suffix || ends_with(path_dirname(path), core->dir_suffix));
}

static bool has_gpu_code(const char *path, const struct elf_file *elf,
                         const struct core_library *core)
{
    if (!core->gpu_files)
        return elf_file_section(elf, ".nv_fatbin").size;
    LIST(const char) gpu_files = {0};
    add_matching(&gpu_files, path_dirname(path), core->gpu_files);
    return gpu_files.count;
}

const char *cpu_build_of(const struct file *file, const struct elf_file *elf)
{
    if (!elf->elf)
        return NULL;
    for (const struct framework *framework = NULL; (framework = next_framework(framework));)
        for (const struct core_library *core = framework->cores; core && core->prefix; core++)
            if (is_core(file->path, core))
                return has_gpu_code(file->path, elf, core) ? NULL : framework->title;
    return NULL;
}
