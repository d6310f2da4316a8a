/* The parts of a report that every format shows. */
#ifndef CUDAWHY_RENDER_SUMMARY_H
#define CUDAWHY_RENDER_SUMMARY_H

#include "findings/report.h"
#include "model/provenance.h"

extern const char *const SEVERITY_NAMES[];
extern const char *const VERDICT_NAMES[];
extern const char *const EFFECT_NAMES[];
extern const char *const DRIVER_KIND_NAMES[];

/* What the user ran; may be empty. */
LIST(const char) command_of(const struct model *model);

struct library {
    const struct object *object;
    struct provenance provenance; /* in the first process that mapped it */
};

/* One for each file that any process mapped, except programs and the shim. */
LIST(const struct library) libraries_of(const struct model *model);

/* "for libtorch.so, by RUNPATH of libtorch.so"; NULL if neither is known. */
const char *describe_provenance(const struct provenance *provenance);

/* The first process that loaded a libcuda, or NULL. */
const struct process *driver_user_of(const struct model *model);

/* One call for each function and status, with the count over all processes. */
LIST(const struct call) calls_of(const struct model *model);

/* One step for each distinct stack in any process, leaving out routine and forwarded calls. */
LIST(const struct step) stacks_of(const struct model *model);

/* The event at which the stack was taken: "cudnnCreate returned ...", "abort". */
const char *describe_stack(const struct step *step);
/* "#2  main  program+0x11a9" */
const char *describe_frame(const struct frame *frame, size_t depth);

/* The error with which the job failed, on one line. NULL if there is none, or if the job had
 * nothing to do with CUDA and printed only plain lines. */
const char *describe_final_error(const struct report *report);

#endif
