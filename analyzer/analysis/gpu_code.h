/* Whether a library has code that a GPU and its driver can run. */
#ifndef CUDAWHY_ANALYSIS_GPU_CODE_H
#define CUDAWHY_ANALYSIS_GPU_CODE_H

#include "analysis/facts.h"
#include "nvidia/architectures.h"

/* A file that has no code for a GPU. */
struct wrong_build {
    const struct file *file; /* NULL if none was found */
    const struct gpu *gpu;
    enum fit fit;
};

enum fit fit_of_file(const struct file *file, int64_t capability);

/* The first of the files that has no code for any of the process's GPUs, or for some if
 * `is_one_gpu_enough`. The trace does not say which GPU a call was for. */
struct wrong_build find_wrong_build(const struct facts *facts, LIST(const struct file) files,
                                    bool is_one_gpu_enough);

/* The files whose GPU code the call was to run. */
LIST(const struct file) gpu_code_files_of(const struct facts *facts, const struct call *symptom);

/* The CUDA that a loaded file was built with, as 12080; 12000 if only the major version is known; 0
 * if nothing is. */
int64_t cuda_built_with(const struct facts *facts, const struct file *file);

/* Whether the file has only PTX for this GPU, and the driver is too old to compile it. */
bool needs_newer_ptx(const struct file *file, const struct gpu *gpu, int64_t driver_cuda);

#endif
