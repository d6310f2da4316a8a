/* The watched CUDA calls of a process. */
#ifndef CUDAWHY_MODEL_CALLS_H
#define CUDAWHY_MODEL_CALLS_H

#include "model/model.h"

/* "CUDNN_STATUS_NOT_INITIALIZED (1001)" */
const char *describe_status(struct status status);
/* "cudnnCreate returned CUDNN_STATUS_NOT_INITIALIZED (1001), 3 times" */
const char *describe_call(const struct call *call);

/* Sets `is_over_limit` on all but the first and last few hundred failed calls. The rules compare
 * each failure with the others, which would otherwise take quadratic time. */
void model_limit_failed_calls(struct process *process);
/* Sets `may_be_more` on each call. The process's exit status must be final. */
void model_mark_inexact_counts(struct process *process);

#endif
