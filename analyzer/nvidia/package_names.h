/* The names of the packages that provide a library, for each installer. */
#ifndef CUDAWHY_NVIDIA_PACKAGE_NAMES_H
#define CUDAWHY_NVIDIA_PACKAGE_NAMES_H

#include "nvidia/libraries.h"

struct nvidia_package {
    const struct family *family; /* NULL if no current package has the library */
    int cuda;
    const char *version; /* the leading part that must match, or NULL for any */
};

struct nvidia_package nvidia_package_for(const char *name, int cuda);

const char *wheel_requirement(struct nvidia_package package);
/* Where the wheel puts its libraries, relative to site-packages. */
const char *wheel_dir(struct nvidia_package package);
const char *conda_requirement(struct nvidia_package package);
const char *system_package(struct nvidia_package package, bool is_debian);

/* NULL unless this wheel or conda package provides one of NVIDIA's libraries. */
const struct family *family_of_package(const char *package);

/* Whether it is one of NVIDIA's packages, under any installer's spelling. */
bool is_cuda_package(const char *name);
/* Whether it is a framework, or a known package that is built on one. */
bool is_gpu_framework(const char *name);

/* The rows of packages.def. */
struct common_package {
    const char *soname, *apt, *dnf, *conda;
    const char *source;
};

struct named_package {
    const char *name;  /* a final * matches any ending */
    bool is_cuda;      /* it stands for CUDA itself; otherwise it is built on a framework */
    bool selects_cuda; /* its major version is the CUDA major of a conda environment */
    const char *source;
};

/* Each returns NULL if there is no such row. */
const struct common_package *common_package_for(const char *soname);
const struct named_package *named_package_for(const char *name);

#endif
