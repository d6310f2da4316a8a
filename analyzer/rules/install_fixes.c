#include "rules/install_fixes.h"

#include <string.h>

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "rules/path_fixes.h"

struct target {
    const char *installer; /* "pip", "uv", "conda", or NULL for the system's */
    const char *where;     /* an interpreter, or a conda prefix */
    const char *site_packages;
};

static struct target target_of(const struct inquiry *inquiry, const struct file *owned)
{
    const struct python *python = inquiry->process->python;
    const char *root = owned && owned->package ? owned->package_root : NULL;
    if (root && equal(owned->installer, "conda"))
        return (struct target){"conda", root, NULL};
    if (root) {
        /* PREFIX/lib/python3.N/site-packages of another environment has its own interpreter. */
        const char *prefix = path_folder(path_folder(path_folder(root)));
        bool is_another = ends_with(root, "/site-packages") && !ends_with(prefix, "/.local") &&
                          !(python && equal(python->site_packages, root));
        const char *interpreter = is_another ? path_join(prefix, "bin/python")
                                  : python   ? python->interpreter
                                             : "python3";
        return (struct target){or_else(owned->installer, "pip"), interpreter, root};
    }
    if (!python)
        return (struct target){0};
    bool is_conda = equal(python->installer, "conda");
    return (struct target){python->installer, is_conda ? python->prefix : python->interpreter,
                           python->site_packages};
}

static const char *command(struct target target, const char *action, const char *arguments)
{
    const char *where = shell_word(or_else(target.where, "python3"));
    bool removes = equal(action, "uninstall");
    if (equal(target.installer, "conda"))
        return format("conda %s -y -p %s %s%s", removes ? "remove" : action, where,
                      removes ? "" : "-c conda-forge ", arguments);
    if (equal(target.installer, "uv"))
        return format("uv pip %s --python %s %s", action, where, arguments);
    return format("%s -m pip %s %s%s", where, action, removes ? "-y " : "", arguments);
}

const char *install_command(const struct inquiry *inquiry, const struct file *owned,
                            const char *requirement)
{
    return command(target_of(inquiry, owned), "install", shell_word(requirement));
}

const char *uninstall_command(const struct inquiry *inquiry, const struct file *owned)
{
    return command(target_of(inquiry, owned), "uninstall", shell_word(owned->package));
}

const char *reinstall_command(const struct inquiry *inquiry, const struct file *owned)
{
    const char *pinned = format("%s==%s", owned->package, or_else(owned->package_version, "*"));
    return command(target_of(inquiry, owned), "install",
                   format("--force-reinstall --no-deps %s", shell_word(pinned)));
}

/* cuDNN's, NCCL's and some other sonames are the same under several CUDA majors. */
static int cuda_major_for(const struct inquiry *inquiry, const struct need *need)
{
    int64_t major = cuda_major_of_soname(need->wanted);
    if (!major && need->asker)
        major = need->asker->file->cuda_major;
    if (!major && need->asker)
        EACH (const char, needed, need->asker->file->needed)
            major = major ? major : cuda_major_of_soname(needed);
    EACH (const struct object, object, inquiry->process->objects)
        major = major ? major : object->asker.file->cuda_major;
    return major ? (int)major : 12;
}

struct wanted_package {
    const struct family *family;
    int cuda;
    const char *version; /* the leading part that must match, or NULL for any */
};

static bool is_versioned_apart(const struct family *family)
{
    return !family->system_package;
}

static void install_wheel(const struct inquiry *inquiry, const struct need *need,
                          struct wanted_package wanted, struct target target, struct fix *fix)
{
    /* From CUDA 13 on, the toolkit's wheels have no suffix and share one folder. */
    bool is_shared = wanted.cuda >= 13 && !is_versioned_apart(wanted.family);
    const char *name = wanted.family->package;
    const char *requirement =
        format("nvidia-%s%s%s", name, is_shared ? "" : format("-cu%d", wanted.cuda),
               wanted.version ? format("==%s.*", wanted.version) : "");
    list_add(&fix->commands, command(target, "install", shell_word(requirement)));
    if (!target.site_packages)
        return;
    const char *folder =
        format("%s/nvidia/%s/lib", target.site_packages,
               is_shared ? format("cu%d", wanted.cuda) : join(split(name, "-"), "_"));
    struct list places = search_places(&inquiry->search, need->asker);
    EACH (const struct place, place, places)
        if (place->folder && equal(disk_real_folder(inquiry->search.disk, place->folder), folder))
            return;
    add_folder_to_fix(inquiry, fix, folder);
}

static const char *conda_requirements(struct wanted_package wanted)
{
    if (wanted.cuda == 11 && !is_versioned_apart(wanted.family))
        return "cudatoolkit=11.8";
    return format("%s%s cuda-version=%d", wanted.family->conda_package,
                  wanted.version ? shell_word(format("=%s", wanted.version)) : "", wanted.cuda);
}

static const char *system_package(struct wanted_package wanted, bool is_debian)
{
    static const char *const last_releases[] = {"11-8", "12-9", "13-0"};
    if (wanted.family->id == FAMILY_CUDNN)
        return equal(wanted.version, "8")
                   ? "libcudnn8"
                   : format("libcudnn%s-cuda-%d", or_else(wanted.version, "9"), wanted.cuda);
    if (is_versioned_apart(wanted.family))
        return is_debian ? "libnccl2" : "libnccl";
    const char *release = contains(wanted.version, ".") ? join(split(wanted.version, "."), "-")
                          : wanted.cuda <= NEWEST_KNOWN_CUDA
                              ? last_releases[wanted.cuda - OLDEST_PACKAGED_CUDA]
                              : format("%d-0", wanted.cuda);
    return format("%s-%s", wanted.family->system_package, release);
}

static void install_from_system(const struct inquiry *inquiry, struct wanted_package wanted,
                                struct fix *fix)
{
    const char *distribution = inquiry->model->trace->host.distribution;
    bool is_debian = contains(distribution, "debian") || contains(distribution, "ubuntu");
    if (!is_debian && !contains(distribution, "rhel") && !contains(distribution, "fedora"))
        return;
    fix->summary = format("%s, from NVIDIA's package repository", fix->summary);
    list_add(&fix->commands, format("sudo %s install %s", is_debian ? "apt-get" : "dnf",
                                    shell_word(system_package(wanted, is_debian))));
}

struct fix fix_by_installing(const struct inquiry *inquiry, const struct need *need)
{
    const char *name = path_name(need->wanted);
    struct wanted_package wanted = {family_of(name), cuda_major_for(inquiry, need), NULL};
    if (!wanted.family || !wanted.family->package)
        return (struct fix){.summary = format("install the package that provides %s", name)};
    struct fix fix = {.summary =
                          format("install %s for CUDA %d", wanted.family->title, wanted.cuda)};
    if (library_major(name) >= 0 && (wanted.family->id == FAMILY_CUDNN || wanted.cuda >= 13))
        wanted.version = format("%d", library_major(name));
    /* NVRTC's built-ins belong to one minor release. */
    if (equal(library_stem(name), "libnvrtc-builtins") && library_major(name) >= 0)
        wanted.version = library_suffix(name);
    if (wanted.cuda < OLDEST_PACKAGED_CUDA ||
        (wanted.family->id == FAMILY_CUDNN && equal(wanted.version, "7")))
        return (struct fix){.summary =
                                format("install the release of %s that has %s, from NVIDIA's "
                                       "archive, or move to a newer build of the program",
                                       wanted.family->title, name)};
    struct target target = target_of(inquiry, need->asker ? need->asker->file : NULL);
    if (!target.installer)
        install_from_system(inquiry, wanted, &fix);
    else if (equal(target.installer, "conda"))
        list_add(&fix.commands, command(target, "install", conda_requirements(wanted)));
    else
        install_wheel(inquiry, need, wanted, target, &fix);
    return fix;
}

static const struct {
    const char *package_prefix;
    bool by_cudnn; /* its builds go by cuDNN's major rather than CUDA's */
    int major;
    const char *requirement;
} builds[] = {
    {"cupy-cuda", false, 11, "cupy-cuda11x"},       {"cupy-cuda", false, 12, "cupy-cuda12x"},
    {"cupy-cuda", false, 13, "cupy-cuda13x"},       {"ctranslate2", true, 8, "ctranslate2==4.4.0"},
    {"ctranslate2", true, 9, "ctranslate2>=4.5.0"},
};

/* Python code loads through ctypes, which hides the asker. A package that is loaded in the process
 * and is built for the very CUDA major that was asked for is taken to be it. */
static const struct file *package_behind(const struct inquiry *inquiry, const struct need *need)
{
    const struct file *asker = need->asker ? need->asker->file : NULL;
    if (asker && !is_go_between(asker))
        return asker;
    int wanted_cuda = cuda_major_of_soname(need->wanted);
    const struct file *latest = NULL;
    EACH (const struct object, object, inquiry->process->objects)
        if (wanted_cuda && !family_of(object->name) &&
            object->mapped.order < need->load->moment.order &&
            cuda_major_of_package(object->asker.file->package) == wanted_cuda)
            latest = object->asker.file;
    return latest;
}

struct framework_build find_framework_build(const struct inquiry *inquiry, const struct need *need,
                                            const struct file *installed_instead)
{
    struct framework_build build = {.installed = package_behind(inquiry, need)};
    if (!build.installed || !installed_instead || equal(build.installed->installer, "conda"))
        return build;
    bool is_cudnn = is_in_family(need->wanted, FAMILY_CUDNN);
    int64_t major =
        is_cudnn ? library_major(installed_instead->path) : installed_instead->cuda_major;
    for (size_t i = 0; i < COUNT_OF(builds); i++)
        if (starts_with(build.installed->package, builds[i].package_prefix) &&
            builds[i].by_cudnn == is_cudnn && builds[i].major == major)
            build.replacement = builds[i].requirement;
    return build;
}
