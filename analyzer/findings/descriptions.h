/* The phrases with which findings describe files, callers, searches and the driver. */
#ifndef CUDAWHY_FINDINGS_DESCRIPTIONS_H
#define CUDAWHY_FINDINGS_DESCRIPTIONS_H

#include "analysis/gpu_code.h"

/* " (9.10.2, from nvidia-cudnn-cu12 9.10.2.21)", as far as it is known; else "". */
const char *describe_origin(const struct file *file);
/* The path, followed by describe_origin. */
const char *describe_file(const struct file *file);
/* "cuDNN" for any of its parts, and otherwise the soname. */
const char *title_of(const struct file *file);
/* The requester as a user would name it: "cuDNN", "ctranslate2's copy of cuDNN", "python". */
const char *name_of_requester(const struct facts *facts, const struct requester *requester);
/* The directories that the loader searches for this requester. */
const char *describe_search(const struct facts *facts, const struct requester *requester);
/* "driver 575.57.08 runs CUDA up to 12.9", as far as it is known. */
const char *describe_driver_cuda(const struct facts *facts);
/* "sm_80 sm_90 compute_90"; NULL if the file has no GPU code. */
const char *describe_gpu_code(const struct file *file);
const char *summarise_wrong_build(const struct facts *facts, struct wrong_build wrong);

#endif
