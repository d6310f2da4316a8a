/* What pip and uv record of a wheel: RECORD, INSTALLER and METADATA in its dist-info directory. */
#ifndef CUDAWHY_PACKAGES_WHEELS_H
#define CUDAWHY_PACKAGES_WHEELS_H

#include "packages/file_manifest.h"

/* Any conda records above the directory must have been read, since some wheels are theirs. */
void read_wheels_with_libraries(struct file_manifest *manifest, const char *dir);
void read_remaining_wheels(struct file_manifest *manifest, const char *dir);

/* Whether it names a CUDA package, on this platform, with or without an extra. */
bool wheel_requires_cuda(struct installed *wheel);

/* Fills in `requires` and `optional`. The remaining wheels of its root must have been read. */
void describe_wheel_requirements(const struct file_manifest *manifest, struct installed *wheel);

#endif
