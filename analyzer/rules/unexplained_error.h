/* Reports a job that failed or fell back with CUDA in play, when no finding accounts for that. */
#ifndef CUDAWHY_RULES_UNEXPLAINED_ERROR_H
#define CUDAWHY_RULES_UNEXPLAINED_ERROR_H

#include "analysis/job_outcome.h"
#include "findings/finding.h"

/* NULL if the job ended well, if its error is its own, or if it had nothing to do with CUDA.
 * `findings` are the job's warnings and notes. */
struct finding *report_unexplained_error(const struct model *model, const struct job_outcome *job,
                                         LIST(const struct finding) findings);

#endif
