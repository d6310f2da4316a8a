/* The fix for a value of CUDA_VISIBLE_DEVICES that hides GPUs by mistake. */
#ifndef CUDAWHY_FIXES_VISIBLE_DEVICES_H
#define CUDAWHY_FIXES_VISIBLE_DEVICES_H

#include "analysis/visible_gpus.h"
#include "findings/finding.h"

struct fix fix_visible_devices(const struct facts *facts, struct visible_gpus visible);

#endif
