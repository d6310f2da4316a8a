/* Advice for a driver that is too old for the CUDA that a library was built with. */
#ifndef CUDAWHY_FIXES_DRIVER_UPGRADE_H
#define CUDAWHY_FIXES_DRIVER_UPGRADE_H

#include "findings/finding.h"

/* `wanted` is a CUDA release, as 12080, or 0. `older_builds` is as "CUDA 12", and may be NULL. */
const char *advise_driver_upgrade(const struct facts *facts, int64_t wanted,
                                  const char *older_builds);

/* Adds the evidence and the fix for PTX that is too new. `file` may be NULL, and either release 0.
 */
void explain_new_ptx(const struct facts *facts, struct finding *finding, const struct file *file,
                     int64_t wanted, int64_t driver_cuda);

#endif
