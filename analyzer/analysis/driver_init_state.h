/* What a process tried with the driver and what came of it, as the driver rules share it. */
#ifndef CUDAWHY_ANALYSIS_DRIVER_INIT_STATE_H
#define CUDAWHY_ANALYSIS_DRIVER_INIT_STATE_H

#include "analysis/facts.h"

struct driver_story {
    struct list calls;           /* inherited ones too: CUDA remembers a failed start across fork */
    const struct object *driver; /* NULL if none was ever loaded */
    const struct call *symptom;  /* the program's failed attempt to start using the GPU */
    const struct call *start;    /* the cuInit that succeeded */
    const struct call *refusal;  /* what the driver said to starting, or to a first context */
};

struct driver_story story_of(const struct inquiry *inquiry);
bool is_driver_call(const struct call *call);
const struct call *call_with_status(const struct driver_story *story, int code);
const struct call *call_with_value(const struct driver_story *story, const char *functions);

/* A framework that reaches for the driver wants a GPU. cuBLASLt and its like only look. */
bool asks_for_the_gpu(const struct inquiry *inquiry, const struct object *caller);

/* Adds a cause, and marks the failures that follow from a driver fault as explained. */
struct finding *add_driver_finding(struct inquiry *inquiry, const struct driver_story *story,
                                   const char *code, struct moment moment, const char *summary);
void explain_driver_failures(struct inquiry *inquiry);
void add_beneath(struct finding *finding, const struct driver_story *story,
                 const struct call *call);

/* "driver 575.57.08 runs CUDA up to 12.9", as far as it is known. */
const char *describe_drivers_reach(const struct inquiry *inquiry);
/* The CUDA that one of the loaded files was built with, as 12080; 12000 if only the major is
 * known; 0 if nothing is. */
int64_t cuda_built_with(const struct inquiry *inquiry, const struct file *file);

/* Whether all that the file has for this GPU is PTX which the driver is too old to compile. */
bool needs_newer_ptx(const struct file *file, const struct gpu *gpu, int64_t driver_cuda);
/* Adds the evidence and the fix. `file` may be NULL, and either release 0. */
void explain_new_ptx(const struct inquiry *inquiry, struct finding *finding,
                     const struct file *file, int64_t wanted, int64_t driver_cuda);

/* Rules for a driver that would not start. Each returns whether it found the cause. */
bool judge_mismatch(struct inquiry *inquiry, const struct driver_story *story);
bool judge_resting_mismatch(
    struct inquiry *inquiry); /* in one that holds no GPU, and has no events */
bool judge_too_old(struct inquiry *inquiry, const struct driver_story *story);
bool judge_access(struct inquiry *inquiry, const struct driver_story *story);
bool judge_readiness(struct inquiry *inquiry, const struct driver_story *story);
void judge_device(struct inquiry *inquiry, const struct driver_story *story);

/* Rules for one that did, where the story's symptom is any failure and its refusal the last one
 * inside that. */
bool judge_fork(struct inquiry *inquiry, const struct driver_story *story);
bool judge_memory(struct inquiry *inquiry, const struct driver_story *story);
bool judge_architecture(struct inquiry *inquiry, const struct driver_story *story);
bool judge_minor_age(struct inquiry *inquiry, const struct driver_story *story);

/* The same, where a framework refused by itself and no call failed. */
void judge_silent_fork(struct inquiry *inquiry, const struct driver_story *story);
void judge_cudnn_floor(struct inquiry *inquiry, const struct driver_story *story);

/* The symptom or the refusal, whichever has one of these statuses; else NULL. */
const struct call *telltale_among(const struct driver_story *story, const char *status_names);
/* The files whose GPU code the symptom was to run. */
struct list code_behind(const struct inquiry *inquiry, const struct call *symptom);

#endif
