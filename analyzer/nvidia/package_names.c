#include "nvidia/package_names.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

struct nvidia_package nvidia_package_for(const char *name, int cuda)
{
    struct nvidia_package wanted = {family_of(name), cuda, NULL};
    bool is_cudnn = is_in_family(name, FAMILY_CUDNN);
    /* These wheels' names do not say which CUDA they are for, and their versions do. */
    bool is_numbered_as_its_soname =
        wanted.family && wanted.family->system_package && library_major(name) > 0;
    if (library_major(name) >= 0 && (is_cudnn || (cuda >= 13 && is_numbered_as_its_soname)))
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

static bool is_versioned_apart(const struct family *family)
{
    return !family->system_package;
}

/* From CUDA 13 on, the toolkit's wheels have no suffix and share one directory. */
static bool is_in_shared_wheel_dir(struct nvidia_package package)
{
    return package.cuda >= 13 && !is_versioned_apart(package.family);
}

const char *wheel_requirement(struct nvidia_package package)
{
    return format("nvidia-%s%s%s", package.family->package,
                  is_in_shared_wheel_dir(package) ? "" : format("-cu%d", package.cuda),
                  package.version ? format("==%s.*", package.version) : "");
}

const char *wheel_dir(struct nvidia_package package)
{
    return format("nvidia/%s/lib", is_in_shared_wheel_dir(package)
                                       ? format("cu%d", package.cuda)
                                       : join(split(package.family->package, "-"), "_"));
}

const char *conda_requirement(struct nvidia_package package)
{
    if (package.cuda == 11 && !is_versioned_apart(package.family))
        return "cudatoolkit=11.8";
    return format("%s%s%s", package.family->conda_package, package.version ? "=" : "",
                  or_else(package.version, ""));
}

const char *system_package(struct nvidia_package package, bool is_debian)
{
    static const char *const last_releases[] = {"11-8", "12-9", "13-0"};
    if (package.family->id == FAMILY_CUDNN)
        return equal(package.version, "8")
                   ? "libcudnn8"
                   : format("libcudnn%s-cuda-%d", or_else(package.version, "9"), package.cuda);
    if (equal(package.family->package, "nccl"))
        return is_debian ? "libnccl2" : "libnccl";
    if (is_versioned_apart(package.family))
        return format("lib%s%d-cuda-%d", package.family->package,
                      equal(package.family->package, "nvshmem") ? 3 : 0, package.cuda);
    const char *release = contains(package.version, ".") ? join(split(package.version, "."), "-")
                          : package.cuda <= NEWEST_KNOWN_CUDA
                              ? last_releases[package.cuda - OLDEST_PACKAGED_CUDA]
                              : format("%d-0", package.cuda);
    return format("%s-%s", package.family->system_package, release);
}

const struct family *family_of_package(const char *package)
{
    const char *tag = strrchr(package, '-');
    bool is_wheel = starts_with(package, "nvidia-");
    if (is_wheel && starts_with(tag, "-cu1"))
        package = text_slice(package, (size_t)(tag - package));
    for (const struct family *family = NULL; (family = next_family(family));)
        if (family->package &&
            (is_wheel ? equal(package, format("nvidia-%s", family->package))
                      : equal(package, family->conda_package) ||
                            equal(package, format("lib%s", family->conda_package))))
            return family;
    return NULL;
}

// clang-format off
static const struct common_package common_packages[] = {
    /* soname               apt             dnf             conda */
    {"libz.so.1",           "zlib1g",       "zlib",         "libzlib"},
    {"libgomp.so.1",        "libgomp1",     "libgomp",      "libgomp"},
    {"libstdc++.so.6",      "libstdc++6",   "libstdc++",    "libstdcxx-ng"},
    {"libatomic.so.1",      "libatomic1",   "libatomic",    "libgcc-ng"},
    {"libgfortran.so.5",    "libgfortran5", "libgfortran",  "libgfortran5"},
    {"libnuma.so.1",        "libnuma1",     "numactl-libs", "libnuma"},
    {"libibverbs.so.1",     "libibverbs1",  "libibverbs",   "rdma-core"},
    {"libGL.so.1",          "libgl1",       "libglvnd-glx", "libgl"},
    {"libEGL.so.1",         "libegl1",      "libglvnd-egl", "libegl"},
    {"libglib-2.0.so.0",    "libglib2.0-0", "glib2",        "libglib"},
    {"libgthread-2.0.so.0", "libglib2.0-0", "glib2",        "libglib"},
    {"libsndfile.so.1",     "libsndfile1",  "libsndfile",   "libsndfile"},
};
// clang-format on

const struct common_package *common_package_for(const char *soname)
{
    for (size_t i = 0; i < COUNT_OF(common_packages); i++)
        if (equal(soname, common_packages[i].soname))
            return &common_packages[i];
    return NULL;
}
