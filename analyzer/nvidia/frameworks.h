/* What the frameworks' builds on PyPI were made for, and what a package's name says. */
#ifndef CUDAWHY_NVIDIA_FRAMEWORKS_H
#define CUDAWHY_NVIDIA_FRAMEWORKS_H

#include <stdbool.h>

struct build {
    const char *framework;
    const char *packages; /* the names that it is installed under, with spaces between */
    const char *from, *before;
    int cuda;                /* 0 if these releases come in builds for several */
    const char *cudnn;       /* the oldest that it accepts; NULL if it uses none */
    const char *requirement; /* gets this build; NULL where changing release is no small fix */
};

/* NULL for a package or a release that the table does not know. */
const struct build *build_of(const char *package, const char *version);

bool is_known_framework(const char *package);

/* The same framework's build for this CUDA major and cuDNN major, of which 0 keeps the build's own.
 * NULL if there is none to recommend. */
const struct build *other_build(const struct build *build, int cuda, int cudnn);

/* Whether it raises over too old a library, and so never goes on without it unnoticed. */
bool framework_always_raises(const char *package);

/* As in onnxruntime-gpu and cupy-cuda12x, and in tensorflow beside tensorflow-cpu. */
bool package_is_for_gpu(const char *package, const char *other_owner);

#endif
