/* What a process tried with the driver and what came of it, as the driver rules share it. */
#ifndef CUDAWHY_ANALYSIS_DRIVER_INIT_STATE_H
#define CUDAWHY_ANALYSIS_DRIVER_INIT_STATE_H

#include "analysis/facts.h"

struct driver_init_state {
    struct list calls;           /* inherited ones too: CUDA remembers a failed start across fork */
    const struct object *driver; /* NULL if none was ever loaded */
    const struct call *symptom;  /* the program's failed attempt to start using the GPU */
    const struct call *start;    /* the cuInit that succeeded */
    const struct call *inner_failure; /* what the driver said to starting, or to a first context */
};

struct driver_init_state driver_init_state_of(const struct facts *facts);
bool is_driver_call(const struct call *call);
const struct call *call_with_status(const struct driver_init_state *init, int code);
const struct call *call_with_value(const struct driver_init_state *init, const char *functions);

/* A framework that reaches for the driver wants a GPU. cuBLASLt and its like only look. */
bool asks_for_the_gpu(const struct facts *facts, const struct object *caller);

/* Adds a cause, and marks the failures that follow from a driver fault as explained. */
struct finding *add_driver_finding(struct facts *facts, const struct driver_init_state *init,
                                   const char *code, struct event_time when, const char *summary);
void explain_driver_failures(struct facts *facts);
void add_inner_call(struct finding *finding, const struct driver_init_state *init,
                    const struct call *call);

/* "driver 575.57.08 runs CUDA up to 12.9", as far as it is known. */
const char *describe_drivers_reach(const struct facts *facts);
/* The CUDA that one of the loaded files was built with, as 12080; 12000 if only the major is
 * known; 0 if nothing is. */
int64_t cuda_built_with(const struct facts *facts, const struct file *file);

/* Whether all that the file has for this GPU is PTX which the driver is too old to compile. */
bool needs_newer_ptx(const struct file *file, const struct gpu *gpu, int64_t driver_cuda);
/* Adds the evidence and the fix. `file` may be NULL, and either release 0. */
void explain_new_ptx(const struct facts *facts, struct finding *finding, const struct file *file,
                     int64_t wanted, int64_t driver_cuda);

/* Rules for a driver that would not start. Each returns whether it found the cause. */
bool diagnose_mismatch(struct facts *facts, const struct driver_init_state *init);
bool diagnose_resting_mismatch(
    struct facts *facts); /* in one that holds no GPU, and has no events */
bool diagnose_too_old(struct facts *facts, const struct driver_init_state *init);
bool diagnose_access(struct facts *facts, const struct driver_init_state *init);
bool diagnose_readiness(struct facts *facts, const struct driver_init_state *init);
void diagnose_device(struct facts *facts, const struct driver_init_state *init);

/* Rules for one that did, where the story's symptom is any failure and its refusal the last one
 * inside that. */
bool diagnose_fork(struct facts *facts, const struct driver_init_state *init);
bool diagnose_memory(struct facts *facts, const struct driver_init_state *init);
bool diagnose_architecture(struct facts *facts, const struct driver_init_state *init);
bool diagnose_minor_age(struct facts *facts, const struct driver_init_state *init);

/* The same, where a framework refused by itself and no call failed. */
void diagnose_silent_fork(struct facts *facts, const struct driver_init_state *init);
void diagnose_cudnn_floor(struct facts *facts, const struct driver_init_state *init);

/* The symptom or the refusal, whichever has one of these statuses; else NULL. */
const struct call *matching_call_among(const struct driver_init_state *init,
                                       const char *status_names);
/* The files whose GPU code the symptom was to run. */
struct list gpu_code_files_of(const struct facts *facts, const struct call *symptom);

#endif
