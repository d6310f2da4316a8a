/* Reports a job that failed or fell back with CUDA in play, when no finding accounts for that. */
#ifndef CUDAWHY_RULES_UNEXPLAINED_ERROR_H
#define CUDAWHY_RULES_UNEXPLAINED_ERROR_H

#include "analysis/job_outcome.h"
#include "findings/finding.h"

/* Whether the job failed with CUDA in play, and with no error that is plainly its own. */
bool may_have_failed_by_cuda(const struct model *model, const struct job_outcome *job);

/* NULL unless such a failure, or a fall-back, left something to show: an error about the GPU, or a
 * failed load, call or child. `findings` are the job's warnings and notes. */
struct finding *report_unexplained_error(const struct model *model, const struct job_outcome *job,
                                         LIST(const struct finding) findings);

#endif
