#include "findings/descriptions.h"

#include "analysis/libraries.h"
#include "base/text.h"
#include "loader/disk.h"
#include "loader/search.h"
#include "model/gpus.h"
#include "model/objects.h"
#include "model/programs.h"
#include "nvidia/architectures.h"
#include "nvidia/libraries.h"
#include "probe_protocol.h"

const char *describe_origin(const struct file *file)
{
    LIST(const char) parts = {0};
    list_add(&parts, file->version);
    if (file->package)
        list_add(&parts, format(file->differs_from_package ? "not the file that %s %s installed"
                                                           : "from %s %s",
                                file->package, or_else(file->package_version, "")));
    return parts.count ? format(" (%s)", join(parts, ", ")) : "";
}

const char *describe_file(const struct file *file)
{
    return format("%s%s", file->path, describe_origin(file));
}

const char *title_of(const struct file *file)
{
    const struct family *family = family_of(file->path);
    return family && family->id != FAMILY_DRIVER ? family->title : soname_of(file);
}

const char *name_of_requester(const struct facts *facts, const struct requester *requester)
{
    if (requester && equal(path_basename(requester->file->path), PROBE_NAME))
        return "an ordinary program";
    if (!requester || is_dlopen_proxy(requester->file))
        return process_name(facts->process);
    const struct file *file = requester->file;
    const struct family *family = family_of(file->path);
    bool is_bundled = is_one_of(file->installer, "pip uv") && file->package &&
                      !starts_with(file->package, "nvidia");
    if (family)
        return is_bundled ? format("%s's copy of %s", file->package, family->title) : family->title;
    return or_else(file->package, path_basename(file->path));
}

const char *describe_search(const struct facts *facts, const struct requester *requester)
{
    static const char *const sources[] = {
        [BY_RPATH] = "RPATH", [BY_LIBRARY_PATH] = "LD_LIBRARY_PATH", [BY_RUNPATH] = "RUNPATH"};
    const struct disk *disk = facts->search.disk;
    LIST(const struct search_entry) entries = search_entries(&facts->search, requester);
    LIST(const char) parts = {0};
    for (enum search_entry_kind kind = BY_RPATH; kind <= BY_RUNPATH; kind++) {
        /* RPATH and RUNPATH are shortened, since they are mostly noise. Every entry of
         * LD_LIBRARY_PATH is shown, since the user typed it. */
        bool is_typed = kind == BY_LIBRARY_PATH;
        LIST(const char) dirs = {0};
        EACH (const struct search_entry, entry, entries) {
            if (entry->kind == kind && !disk_lacks_dir(disk, entry->dir))
                list_add_text_once(&dirs, disk_real_dir(disk, entry->dir));
            else if (entry->kind == kind && is_typed)
                list_add_text_once(&dirs, format("%s [no such directory]", entry->dir));
        }
        if (!is_typed && dirs.count > 2)
            list_add(&parts, format("%s and %zu more (%s)", (const char *)dirs.items[0],
                                    dirs.count - 1, sources[kind]));
        else if (dirs.count)
            list_add(&parts, format("%s (%s)", join(dirs, ", "), sources[kind]));
    }
    bool has_defaults = ((const struct search_entry *)list_last(&entries))->kind == BY_SYSTEM_DIR;
    list_add(&parts, has_defaults
                         ? "ld.so.cache, system directories"
                         : "ld.so.cache, but no system directories (linked with -z nodefaultlib)");
    return join(parts, ", ");
}

const char *describe_driver_cuda(const struct facts *facts)
{
    const struct object *driver = loaded_driver(facts->process);
    const char *version = driver ? driver->requester.file->version : NULL;
    int64_t cuda = driver_cuda_of(facts->process);
    return format("driver%s%s %s", version ? " " : "", or_else(version, ""),
                  cuda ? format("supports CUDA up to %s", cuda_release_text(cuda)) : "is older");
}

const char *describe_gpu_code(const struct file *file)
{
    LIST(const struct gpu_target) targets = main_gpu_targets(file->gpu_code);
    LIST(const char) names = {0};
    EACH (const struct gpu_target, target, targets)
        list_add(&names, gpu_target_name(target));
    return names.count ? join(names, " ") : NULL;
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
