#include "nvidia/package_names.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/frameworks.h"
#include "nvidia/patterns.h"

static bool is_in_toolkit(const struct family *family)
{
    return family->packages.toolkit != NULL;
}

struct nvidia_package nvidia_package_for(const char *name, int cuda)
{
    const struct family *family = family_of(name);
    struct nvidia_package wanted = {NULL, cuda, NULL};
    if (!family)
        return wanted;
    int major = library_major(name);
    bool is_cudnn = family->id == FAMILY_CUDNN;
    /* From CUDA 13 on, a toolkit wheel's name does not say which CUDA it is for; its version does.
     */
    if (is_cudnn ? major >= 0 : cuda >= 13 && is_in_toolkit(family) && major > 0)
        wanted.version = format("%d", major);
    if (equal(library_stem(name), family->per_release_stem) && major >= 0)
        wanted.version = library_suffix(name);
    bool is_archived = cuda < OLDEST_PACKAGED_CUDA || (is_cudnn && major == 7) ||
                       matches_patterns(name, family->packages.unpackaged_sonames);
    if (!is_archived && family->packages.wheel)
        wanted.family = family;
    return wanted;
}

/* From CUDA 13 on, the toolkit's wheels have no suffix and share one directory. */
static bool is_in_shared_wheel_dir(struct nvidia_package package)
{
    return package.cuda >= 13 && is_in_toolkit(package.family);
}

const char *wheel_requirement(struct nvidia_package package)
{
    return format("nvidia-%s%s%s", package.family->packages.wheel,
                  is_in_shared_wheel_dir(package) ? "" : format("-cu%d", package.cuda),
                  package.version ? format("==%s.*", package.version) : "");
}

const char *wheel_dir(struct nvidia_package package)
{
    return format("nvidia/%s/lib", is_in_shared_wheel_dir(package)
                                       ? format("cu%d", package.cuda)
                                       : join(split(package.family->packages.wheel, "-"), "_"));
}

const char *conda_requirement(struct nvidia_package package)
{
    if (package.cuda == 11 && is_in_toolkit(package.family))
        return "cudatoolkit=11.8";
    return format("%s%s%s", package.family->packages.conda, package.version ? "=" : "",
                  or_else(package.version, ""));
}

const char *system_package(struct nvidia_package package, bool is_debian)
{
    static const char *const last_releases[] = {"11-8", "12-9", "13-0"};
    const struct family *family = package.family;
    /* cuDNN's packages have its major in their names, and until cuDNN 9 did not have CUDA's. */
    if (family->id == FAMILY_CUDNN)
        return format("%s%s%s", family->packages.per_cuda, or_else(package.version, "9"),
                      equal(package.version, "8") ? "" : format("-cuda-%d", package.cuda));
    if (family->packages.per_cuda)
        return format("%s-cuda-%d", family->packages.per_cuda, package.cuda);
    if (!is_in_toolkit(family))
        return is_debian ? family->packages.apt : family->packages.dnf;
    const char *release = contains(package.version, ".") ? join(split(package.version, "."), "-")
                          : package.cuda <= NEWEST_KNOWN_CUDA
                              ? last_releases[package.cuda - OLDEST_PACKAGED_CUDA]
                              : format("%d-0", package.cuda);
    return format("%s-%s", family->packages.toolkit, release);
}

const struct family *family_of_package(const char *package)
{
    const char *tag = strrchr(package, '-');
    bool is_wheel = starts_with(package, "nvidia-");
    if (is_wheel && starts_with(tag, "-cu1"))
        package = text_slice(package, (size_t)(tag - package));
    for (const struct family *family = NULL; (family = next_family(family));)
        if (family->packages.wheel &&
            (is_wheel ? equal(package, format("nvidia-%s", family->packages.wheel))
                      : equal(package, family->packages.conda) ||
                            equal(package, format("lib%s", family->packages.conda))))
            return family;
    return NULL;
}

static const struct common_package common_packages[] = {
#define COMMON_PACKAGE(...) {__VA_ARGS__},
#include "nvidia/packages.def"
};

static const struct named_package named_packages[] = {
#define NAMED_PACKAGE(...) {__VA_ARGS__},
#include "nvidia/libraries.h"
#include "nvidia/packages.def"
};

const struct common_package *common_package_for(const char *soname)
{
    for (size_t i = 0; i < COUNT_OF(common_packages); i++)
        if (equal(soname, common_packages[i].soname))
            return &common_packages[i];
    return NULL;
}

const struct named_package *named_package_for(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(named_packages); i++)
        if (*name == *named_packages[i].name && matches_patterns(name, named_packages[i].name))
            return &named_packages[i];
    return NULL;
}

bool is_cuda_package(const char *name)
{
    const char *word = starts_with(name, "lib") ? name + strlen("lib") : name;
    const struct named_package *named = named_package_for(name);
    return (named && named->is_cuda) || is_library_word(word, strcspn(word, "-_:0123456789"));
}

bool is_gpu_framework(const char *name)
{
    const struct named_package *named = named_package_for(name);
    return (named && !named->is_cuda) || framework_of_package(name);
}
