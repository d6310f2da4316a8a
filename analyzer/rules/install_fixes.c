#include "rules/install_fixes.h"

#include <string.h>

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "rules/path_fixes.h"

enum { COMMONEST_CUDA = 12 };

struct target {
    const char *installer;     /* "pip", "uv", "conda", or NULL for the system's */
    const char *where;         /* an interpreter, or a conda prefix */
    const char *site_packages; /* where it installs */
};

static struct target target_of(const struct inquiry *inquiry, const struct file *owned)
{
    const struct python *python = inquiry->process->python;
    const char *root = owned && owned->package ? owned->package_root : NULL;
    if (root && equal(owned->installer, "conda"))
        return (struct target){"conda", root, NULL};
    if (root && ends_with(root, "-packages")) {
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

static const char *command_on_owner(const struct inquiry *inquiry, const struct file *owned,
                                    const char *action, const char *arguments)
{
    bool is_managed =
        equal(owned->installer, "conda") || ends_with(owned->package_root, "-packages");
    return is_managed ? command(target_of(inquiry, owned), action, arguments) : NULL;
}

const char *install_command(const struct inquiry *inquiry, const struct file *owned,
                            const char *requirement)
{
    return command_on_owner(inquiry, owned, "install", shell_word(requirement));
}

const char *uninstall_command(const struct inquiry *inquiry, const struct file *owned)
{
    return command_on_owner(inquiry, owned, "uninstall", shell_word(owned->package));
}

const char *reinstall_command(const struct inquiry *inquiry, const struct file *owned)
{
    const char *pinned = format("%s==%s", owned->package, or_else(owned->package_version, "*"));
    return command_on_owner(inquiry, owned, "install",
                            format("--force-reinstall --no-deps %s", shell_word(pinned)));
}

/* cuDNN's, NCCL's and some other sonames are the same under several CUDA majors. 0 if nothing
 * here says which is meant. */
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
    EACH (const struct file, file, inquiry->model->trace->files)
        major = major ? major : file->driver_cuda / 1000;
    return (int)major;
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

/* From CUDA 13 on, the toolkit's wheels have no suffix and share one folder. */
static bool is_in_shared_wheel_folder(struct wanted_package wanted)
{
    return wanted.cuda >= 13 && !is_versioned_apart(wanted.family);
}

static const char *wheel_requirement(struct wanted_package wanted)
{
    return format("nvidia-%s%s%s", wanted.family->package,
                  is_in_shared_wheel_folder(wanted) ? "" : format("-cu%d", wanted.cuda),
                  wanted.version ? format("==%s.*", wanted.version) : "");
}

static void make_wheel_reachable(const struct inquiry *inquiry, const struct need *need,
                                 struct wanted_package wanted, const char *site_packages,
                                 struct fix *fix)
{
    const char *folder =
        format("%s/nvidia/%s/lib", site_packages,
               is_in_shared_wheel_folder(wanted) ? format("cu%d", wanted.cuda)
                                                 : join(split(wanted.family->package, "-"), "_"));
    if (!search_includes(&inquiry->search, need->asker, folder))
        add_folder_to_fix(inquiry, fix, folder);
}

static const char *conda_requirement(struct wanted_package wanted)
{
    if (wanted.cuda == 11 && !is_versioned_apart(wanted.family))
        return "cudatoolkit=11.8";
    return format("%s%s%s", wanted.family->conda_package, wanted.version ? "=" : "",
                  or_else(wanted.version, ""));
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

/* A NULL family if no current package has this library. */
static struct wanted_package package_for(const char *name, int cuda)
{
    struct wanted_package wanted = {family_of(name), cuda, NULL};
    bool is_cudnn = is_in_family(name, FAMILY_CUDNN);
    if (library_major(name) >= 0 && (is_cudnn || cuda >= 13))
        wanted.version = format("%d", library_major(name));
    /* NVRTC's built-ins belong to one minor release. */
    if (equal(library_stem(name), "libnvrtc-builtins") && library_major(name) >= 0)
        wanted.version = library_suffix(name);
    bool is_archived = cuda < OLDEST_PACKAGED_CUDA || (is_cudnn && equal(wanted.version, "7")) ||
                       is_one_of(name, "libnvrtc.so.11.0 libnvrtc.so.11.1");
    if (is_archived || !wanted.family || !wanted.family->package)
        wanted.family = NULL;
    return wanted;
}

struct fix fix_by_installing(const struct inquiry *inquiry, const struct need *need,
                             struct list also)
{
    const char *name = path_name(need->wanted);
    int known_cuda = cuda_major_for(inquiry, need);
    int cuda = known_cuda ? known_cuda : COMMONEST_CUDA;
    if (!package_for(name, cuda).family)
        return (struct fix){
            .summary =
                format(family_of(name) ? "install the release that has %s, from NVIDIA's downloads"
                                       : "install the package that provides %s",
                       name)};
    const char *distribution = inquiry->model->trace->host.distribution;
    bool is_debian = contains(distribution, "debian") || contains(distribution, "ubuntu");
    struct target target = target_of(inquiry, need->asker ? need->asker->file : NULL);
    bool is_conda = equal(target.installer, "conda");
    struct fix fix = {0};
    struct list names = {0};
    struct list titles = {0};
    struct list packages = {0};
    list_add(&names, name);
    list_add_all(&names, also);
    EACH (const char, soname, names) {
        struct wanted_package wanted = package_for(soname, cuda);
        if (!wanted.family)
            continue;
        list_add_text_once(&titles, wanted.family->title);
        list_add_text_once(&packages, is_conda           ? conda_requirement(wanted)
                                      : target.installer ? wheel_requirement(wanted)
                                                         : system_package(wanted, is_debian));
        if (!is_conda && target.site_packages)
            make_wheel_reachable(inquiry, need, wanted, target.site_packages, &fix);
    }
    fix.summary =
        format("install %s for CUDA %d%s%s", join(titles, ", "), cuda,
               known_cuda ? "" : " (a guess: use the major that the program was built for)",
               target.installer ? "" : ", from NVIDIA's package repository");
    list_add(&packages, is_conda ? format("cuda-version=%d", cuda) : NULL);
    if (target.installer)
        list_add(&fix.commands, command(target, "install", shell_command(packages)));
    else if (is_debian || contains(distribution, "rhel") || contains(distribution, "fedora"))
        list_add(&fix.commands, format("sudo %s install %s", is_debian ? "apt-get" : "dnf",
                                       shell_command(packages)));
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
const struct file *package_behind(const struct inquiry *inquiry, const struct need *need)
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

const char *replacement_build(const struct file *framework, const struct need *need,
                              const struct file *installed_instead)
{
    if (!framework || equal(framework->installer, "conda"))
        return NULL;
    bool is_cudnn = is_in_family(need->wanted, FAMILY_CUDNN);
    int64_t major =
        is_cudnn ? library_major(installed_instead->path) : installed_instead->cuda_major;
    for (size_t i = 0; i < COUNT_OF(builds); i++)
        if (starts_with(framework->package, builds[i].package_prefix) &&
            builds[i].by_cudnn == is_cudnn && builds[i].major == major)
            return builds[i].requirement;
    return NULL;
}
