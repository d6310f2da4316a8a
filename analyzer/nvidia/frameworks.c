#include "nvidia/frameworks.h"

#include "base/arena.h"
#include "base/requirements.h"
#include "base/text.h"
#include "nvidia/libraries.h"

/* To add a release, add a row or raise the last row's bound. What a package's own metadata
 * requires comes before any row. */
// clang-format off
static const struct build builds[] = {
    /* framework    packages             from      before    CUDA cuDNN  requirement */
    {"CuPy",        "cupy-cuda11x",      "11",     "14",     11, NULL,   "cupy-cuda11x"},
    {"CuPy",        "cupy-cuda12x",      "11",     "15",     12, NULL,   "cupy-cuda12x"},
    {"CuPy",        "cupy-cuda13x",      "13",     "15",     13, NULL,   "cupy-cuda13x"},
    {"CTranslate2", "ctranslate2",       "3.24",   "4",      11, "8.0",  "ctranslate2==3.24.0"},
    {"CTranslate2", "ctranslate2",       "4",      "4.5",    12, "8.0",  "ctranslate2==4.4.0"},
    {"CTranslate2", "ctranslate2",       "4.5",    "4.6.3",  12, "9.0",  "ctranslate2>=4.5.0"},
    {"CTranslate2", "ctranslate2",       "4.6.3",  "4.10",   12, NULL,   NULL},
    {"onnxruntime", "onnxruntime-gpu",   "1.12",   "1.18.1", 11, "8.0",  "onnxruntime-gpu==1.18.0"},
    {"onnxruntime", "onnxruntime-gpu",   "1.19",   "1.27",   12, "9.0",  "onnxruntime-gpu>=1.19,<1.27"},
    {"onnxruntime", "onnxruntime-gpu",   "1.27",   "1.33",   13, "9.0",  "onnxruntime-gpu>=1.27,<1.33"},
    {"TensorFlow",  "tensorflow",        "2.5",    "2.12",   11, "8.1",  NULL},
    {"TensorFlow",  "tensorflow",        "2.12",   "2.14",   11, "8.6",  NULL},
    {"TensorFlow",  "tensorflow",        "2.14",   "2.15",   11, "8.7",  NULL},
    {"TensorFlow",  "tensorflow",        "2.15",   "2.18",   12, "8.9",  NULL},
    {"TensorFlow",  "tensorflow",        "2.18",   "2.19",   12, "9.3",  NULL},
    {"JAX", "jax-cuda12-plugin jax-cuda12-pjrt", "0.4",    "0.4.29", 12, "8.9",  NULL},
    {"JAX", "jax-cuda12-plugin jax-cuda12-pjrt", "0.4.29", "0.6",    12, "9.0",  NULL},
    {"JAX", "jax-cuda12-plugin jax-cuda12-pjrt", "0.6",    "0.11",   12, "9.8",  NULL},
    {"JAX", "jax-cuda13-plugin jax-cuda13-pjrt", "0.7",    "0.11",   13, "9.12", NULL},
    {"PyTorch",     "torch pytorch libtorch", "2.1",  "2.4",  0, "8.7",  NULL},
    {"PyTorch",     "torch pytorch libtorch", "2.4",  "2.8",  0, "9.1",  NULL},
    {"PyTorch",     "torch pytorch libtorch", "2.8",  "2.17", 0, "9.8" , NULL},
};
// clang-format on

const struct build *build_of(const char *package, const char *version)
{
    for (size_t i = 0; version && i < COUNT_OF(builds); i++)
        if (is_one_of(package, builds[i].packages) &&
            compare_versions(version, builds[i].from, ALL_PARTS) >= 0 &&
            compare_versions(version, builds[i].before, ALL_PARTS) < 0)
            return &builds[i];
    return NULL;
}

bool is_known_framework(const char *package)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++)
        if (is_one_of(package, builds[i].packages))
            return true;
    return false;
}

const struct build *other_build(const struct build *build, int cuda, int cudnn)
{
    cuda = cuda ? cuda : build->cuda;
    cudnn = cudnn ? cudnn : leading_number(build->cudnn);
    for (size_t i = 0; i < COUNT_OF(builds); i++)
        if (&builds[i] != build && equal(builds[i].framework, build->framework) &&
            builds[i].requirement && builds[i].cuda == cuda &&
            leading_number(builds[i].cudnn) == cudnn)
            return &builds[i];
    return NULL;
}

bool framework_always_raises(const char *package)
{
    return is_one_of(package, "torch pytorch libtorch");
}

bool package_is_for_gpu(const char *package, const char *other_owner)
{
    return ends_with(package, "-gpu") || cuda_major_of_package(package) ||
           (ends_with(other_owner, "-cpu") && !ends_with(package, "-cpu"));
}
