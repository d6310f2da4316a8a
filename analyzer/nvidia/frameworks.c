#include "nvidia/frameworks.h"

#include "base/arena.h"
#include "base/requirements.h"
#include "base/text.h"
#include "nvidia/libraries.h"
#include "nvidia/patterns.h"

static const struct framework frameworks[] = {
/* An array that ends with a row of zeros. */
#define ROWS(type, ...) ((const struct type[]){__VA_ARGS__, {0}})
#define FRAMEWORK(...) {__VA_ARGS__},
#include "nvidia/architectures.h"
#include "nvidia/frameworks.def"
#undef FRAMEWORK
#undef ROWS
};

const struct framework *next_framework(const struct framework *framework)
{
    framework = framework ? framework + 1 : frameworks;
    return framework < frameworks + COUNT_OF(frameworks) ? framework : NULL;
}

const struct framework *framework_titled(const char *title)
{
    for (size_t i = 0; i < COUNT_OF(frameworks); i++)
        if (equal(title, frameworks[i].title))
            return &frameworks[i];
    return NULL;
}

const struct framework *framework_of_package(const char *package)
{
    for (size_t i = 0; i < COUNT_OF(frameworks); i++)
        if (matches_patterns(package, frameworks[i].packages))
            return &frameworks[i];
    return NULL;
}

const struct framework *framework_of_library(const char *name_or_path)
{
    const char *name = name_or_path ? path_basename(name_or_path) : NULL;
    for (size_t i = 0; i < COUNT_OF(frameworks); i++)
        if (matches_patterns(name, frameworks[i].libraries))
            return &frameworks[i];
    return NULL;
}

const struct framework *framework_preallocating_in(const char *name_or_path)
{
    const char *stem = name_or_path ? library_stem(name_or_path) : NULL;
    for (size_t i = 0; stem && i < COUNT_OF(frameworks); i++)
        if (equal(stem, frameworks[i].preallocation.library_stem))
            return &frameworks[i];
    return NULL;
}

const char *framework_release_for_gpu(const struct framework *framework, enum fit fit,
                                      int64_t capability, int64_t driver_cuda)
{
    /* No release is known to support a GPU that no known CUDA does. */
    if (fit == FIT_GPU_TOO_NEW && !first_cuda_for(capability))
        return NULL;
    for (const struct gpu_release *row = framework->gpu_releases; row && row->requirement; row++)
        if (row->fit == fit && driver_cuda >= row->driver_cuda &&
            capability >= row->from_capability &&
            (!row->before_capability || capability < row->before_capability))
            return row->requirement;
    return NULL;
}

/* With a NULL version, the first build of any release. */
static const struct build *find_build(const char *package, const char *version)
{
    const struct framework *framework = framework_of_package(package);
    for (const struct build *row = framework ? framework->builds : NULL; row && row->from; row++)
        if (is_one_of(package, row->packages) &&
            (!version || (compare_versions(version, row->from, ALL_PARTS) >= 0 &&
                          compare_versions(version, row->before, ALL_PARTS) < 0)))
            return row;
    return NULL;
}

const struct build *build_of(const char *package, const char *version)
{
    return version ? find_build(package, version) : NULL;
}

bool is_known_framework(const char *package)
{
    return find_build(package, NULL) != NULL;
}

static const struct build *builds_containing(const struct build *build)
{
    for (size_t i = 0; i < COUNT_OF(frameworks); i++)
        for (const struct build *row = frameworks[i].builds; row && row->from; row++)
            if (row == build)
                return frameworks[i].builds;
    return NULL;
}

const struct build *other_build(const struct build *build, int cuda, int cudnn)
{
    cuda = cuda ? cuda : build->cuda;
    cudnn = cudnn ? cudnn : leading_number(build->cudnn);
    for (const struct build *row = builds_containing(build); row && row->from; row++)
        if (row != build && row->requirement && row->cuda == cuda &&
            leading_number(row->cudnn) == cudnn)
            return row;
    return NULL;
}

bool framework_always_raises(const char *package)
{
    const struct framework *framework = framework_of_package(package);
    return framework && framework->always_raises;
}

bool package_is_for_gpu(const char *package, const char *other_owner)
{
    return ends_with(package, "-gpu") || cuda_major_of_package(package) ||
           (ends_with(other_owner, "-cpu") && !ends_with(package, "-cpu"));
}
