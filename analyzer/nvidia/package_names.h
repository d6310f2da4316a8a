/* The packages that hold a library, under each installer. */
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
/* Inside site-packages. */
const char *wheel_dir(struct nvidia_package package);
const char *conda_requirement(struct nvidia_package package);
const char *system_package(struct nvidia_package package, bool is_debian);

/* Of a wheel or a conda package; NULL unless it is one of NVIDIA's libraries. */
const struct family *family_of_package(const char *package);

/* Libraries that GPU code needs and that slim images leave out. */
struct common_package {
    const char *soname, *apt, *dnf, *conda;
};

const struct common_package *common_package_for(const char *soname);

#endif
