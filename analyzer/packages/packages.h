/* Which package installed a file, and what is installed beside it. */
#ifndef CUDAWHY_PACKAGES_PACKAGES_H
#define CUDAWHY_PACKAGES_PACKAGES_H

#include "packages/file_manifest.h"

/* Each directory's records are read once. A zeroed struct is ready. */
struct packages {
    struct table dirs_read;
    struct file_manifest manifest;
    struct table writers; /* by the path of their file */
};

/* Among wheels and conda packages. The system's are too costly to ask file by file. */
void find_package(struct packages *packages, struct file *file);

/* The package records for a trace, once its files are known. `roots` are the site-packages
 * directories and prefixes of its Python processes. A run with nothing to explain is not
 * `is_thorough`. It also gives files their owners in dpkg or rpm, and the versions that follow from
 * those. */
struct list describe_packages(struct packages *packages, struct list files, struct list roots,
                              bool is_thorough);

/* "micromamba" or "mamba" if that tool made the environment, or else NULL. */
const char *conda_tool_of(const char *prefix);

#endif
