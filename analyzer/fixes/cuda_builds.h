/* The fix for a framework that was built without CUDA. */
#ifndef CUDAWHY_FIXES_CUDA_BUILDS_H
#define CUDAWHY_FIXES_CUDA_BUILDS_H

#include "findings/finding.h"

/* `core` is one of the framework's libraries, and may be NULL. */
struct fix fix_by_installing_cuda_build(const struct facts *facts, const char *framework,
                                        const struct file *core);

#endif
