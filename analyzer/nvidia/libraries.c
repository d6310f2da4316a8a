#include "nvidia/libraries.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

enum { WHEEL_HASH_DIGITS = 8 };

static const char *extension_of(const char *name)
{
    for (const char *so = strstr(name, ".so"); so; so = strstr(so + 1, ".so"))
        if (!so[3] || so[3] == '.')
            return so;
    return name + strlen(name);
}

static size_t stem_length(const char *name)
{
    size_t length = (size_t)(extension_of(name) - name);
    while (length > WHEEL_HASH_DIGITS + 1 && name[length - WHEEL_HASH_DIGITS - 1] == '-' &&
           strspn(name + length - WHEEL_HASH_DIGITS, "0123456789abcdef") >= WHEEL_HASH_DIGITS)
        length -= WHEEL_HASH_DIGITS + 1;
    return length;
}

const char *library_stem(const char *name)
{
    name = path_basename(name);
    return text_slice(name, stem_length(name));
}

bool library_is_renamed(const char *name)
{
    name = path_basename(name);
    return name + stem_length(name) != extension_of(name);
}

const char *library_suffix(const char *name)
{
    const char *extension = extension_of(path_basename(name));
    return starts_with(extension, ".so.") ? extension + strlen(".so.") : "";
}

int library_major(const char *name)
{
    return leading_number(library_suffix(name));
}

bool library_is_glibcs(const char *name)
{
    return starts_with(path_basename(name), "ld-linux") ||
           (*name &&
            is_one_of(library_stem(name), "libc libm libmvec libdl libpthread librt libutil "
                                          "libresolv libanl")) ||
           (ends_with(name, ".so") && (starts_with(path_basename(name), "libc-2.") ||
                                       starts_with(path_basename(name), "ld-2.")));
}

// clang-format off
static const struct family families[] = {
    {FAMILY_DRIVER, "the driver", "libcuda", true, true, NULL, NULL, NULL, {0}},
    {FAMILY_RUNTIME, "the CUDA runtime", "libcudart", true, false,
     "cuda-runtime", "cuda-cudart", "cuda-cudart", {11, 12, 13}},
    {FAMILY_CUDNN, "cuDNN", "libcudnn", true, true, "cudnn", "cudnn", NULL, {0}},
    {FAMILY_CUBLAS, "cuBLAS", "libcublas libcublasLt", true, true,
     "cublas", "libcublas", "libcublas", {11, 12, 13}},
    {FAMILY_NVRTC, "NVRTC", "libnvrtc libnvrtc-builtins", true, true,
     "cuda-nvrtc", "cuda-nvrtc", "cuda-nvrtc", {11, 12, 13}},
    {FAMILY_OTHER, "nvJitLink", "libnvJitLink", true, true,
     "nvjitlink", "libnvjitlink", "libnvjitlink", {-1, 12, 13}},
    {FAMILY_OTHER, "cuFFT", "libcufft libcufftw", true, false,
     "cufft", "libcufft", "libcufft", {10, 11, 12}},
    {FAMILY_OTHER, "cuRAND", "libcurand", true, false, "curand", "libcurand", "libcurand", {0}},
    {FAMILY_OTHER, "cuSOLVER", "libcusolver libcusolverMg", true, false,
     "cusolver", "libcusolver", "libcusolver", {11, 11, 12}},
    {FAMILY_OTHER, "cuSPARSE", "libcusparse", true, false,
     "cusparse", "libcusparse", "libcusparse", {11, 12, 12}},
    {FAMILY_OTHER, "NCCL", "libnccl", false, false, "nccl", "nccl", NULL, {0}},
    {FAMILY_OTHER, "CUPTI", "libcupti", false, true,
     "cuda-cupti", "cuda-cupti", "cuda-cupti", {11, 12, 13}},
    {FAMILY_OTHER, "cuSPARSELt", "libcusparseLt", false, true,
     "cusparselt", "cusparselt", NULL, {0}},
    {FAMILY_OTHER, "cuFile", "libcufile", false, true, "cufile", "libcufile", "libcufile", {0}},
    {FAMILY_OTHER, "cuTENSOR", "libcutensor libcutensorMg", false, true, NULL, NULL, NULL, {0}},
    {FAMILY_OTHER, "NVSHMEM", "libnvshmem_host", false, true,
     "nvshmem", "libnvshmem3", NULL, {0}},
    {FAMILY_OTHER, "NVVM", "libnvvm", false, true, NULL, NULL, NULL, {0}},
    {FAMILY_OTHER, "NVML", "libnvidia-ml", false, true, NULL, NULL, NULL, {0}},
};
// clang-format on

const struct family *family_of(const char *name)
{
    name = path_basename(name);
    if (!starts_with(name, "libcu") && !starts_with(name, "libn"))
        return NULL;
    /* By prefix, since cuDNN releases keep adding sub-libraries. */
    const char *stem = starts_with(name, "libcudnn_") ? "libcudnn" : library_stem(name);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (is_one_of(stem, families[i].stems))
            return &families[i];
    return NULL;
}

const struct family *family_of_api(enum api api)
{
    static const char *const stems[] = {
        [API_CUDNN] = "libcudnn",       [API_CUBLAS] = "libcublas",
        [API_NVRTC] = "libnvrtc",       [API_RUNTIME] = "libcudart",
        [API_DRIVER] = "libcuda",       [API_NVML] = "libnvidia-ml",
        [API_NCCL] = "libnccl",         [API_NVJITLINK] = "libnvJitLink",
        [API_CUSPARSE] = "libcusparse", [API_CUSOLVER] = "libcusolver",
        [API_CUFFT] = "libcufft",       [API_CURAND] = "libcurand"};
    return family_of(stems[api]);
}

const struct family *next_family(const struct family *family)
{
    family = family ? family + 1 : families;
    return family < families + COUNT_OF(families) ? family : NULL;
}

bool is_in_family(const char *name, enum family_id id)
{
    const struct family *family = family_of(name);
    return family && family->id == id;
}

bool library_comes_with_the_driver(const char *name)
{
    return is_one_of(library_stem(name), "libcuda libnvidia-ml");
}

bool is_cudnn_dispatcher(const char *name)
{
    return equal(library_stem(name), "libcudnn");
}

bool library_is_an_add_on(const char *name)
{
    const char *stem = library_stem(name);
    return starts_with(stem, "libnvinfer") ||
           is_one_of(stem, "libnvonnxparser libcutensor libcutensorMg libnvidia-ml libnvToolsExt");
}

bool library_is_optional(const char *name)
{
    const char *stem = library_stem(name);
    return library_is_an_add_on(name) || starts_with(stem, "libnccl-") ||
           is_one_of(stem, "libcudnn_engines_tensor_ir libcudnn_ext libarcher libmemkind "
                           "libittnotify libtpu");
}

int cuda_major_of_soname(const char *soname)
{
    const struct family *family = family_of(soname);
    int major = library_major(soname);
    if (!family || !family->soname_majors[0] || major < 0)
        return 0;
    const int *majors = family->soname_majors;
    if (majors[1] == 12 && majors[2] == 13)
        return major;
    int found = 0;
    for (int cuda = OLDEST_PACKAGED_CUDA; cuda <= NEWEST_KNOWN_CUDA; cuda++) {
        if (majors[cuda - OLDEST_PACKAGED_CUDA] != major)
            continue;
        if (found)
            return 0;
        found = cuda;
    }
    return found;
}

int cuda_major_of_package(const char *package)
{
    /* As in nvidia-cudnn-cu12, cupy-cuda12x, cupy-cuda118 and jax-cuda12-plugin. */
    struct list words = split(package, "-");
    EACH (const char, word, words) {
        const char *digits = word + strspn(word, "cuda");
        bool is_tag = (starts_with(word, "cu1") || starts_with(word, "cuda1")) && digits[1];
        if (is_tag && leading_number(digits) >= 10)
            return leading_number(text_slice(digits, 2));
    }
    return 0;
}

const char *version_from_call(const char *function, int64_t value)
{
    if (value <= 0)
        return NULL;
    if (is_one_of(function, "cudaRuntimeGetVersion nvrtcVersion nvJitLinkVersion"))
        return format("%ld.%ld", value / 1000, value % 1000 / 10);
    if (!is_one_of(function, "cudnnGetVersion cublasGetVersion cublasGetVersion_v2 "
                             "cublasLtGetVersion ncclGetVersion"))
        return NULL;
    int64_t unit = value < 10000 ? 1000 : 10000;
    return format("%ld.%ld.%ld", value / unit, value % unit / 100, value % 100);
}
