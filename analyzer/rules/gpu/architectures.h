/* The words and the fix for a file that has no code for a GPU. */
#ifndef CUDAWHY_RULES_GPU_ARCHITECTURES_H
#define CUDAWHY_RULES_GPU_ARCHITECTURES_H

#include "analysis/facts.h"
#include "nvidia/architectures.h"

struct wrong_build {
    const struct file *file; /* NULL if none was found */
    const struct gpu *gpu;
    enum fit fit;
};

const char *summarise_wrong_build(const struct facts *facts, struct wrong_build wrong);
/* Adds the evidence and the fix. */
void explain_wrong_build(const struct facts *facts, struct finding *finding,
                         struct wrong_build wrong);

/* "sm_80 sm_90 compute_90" */
const char *describe_gpu_code(const struct file *file);

#endif
