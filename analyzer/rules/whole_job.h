/* One process's miss is no cause if the job got what it needed anyway. */
#ifndef CUDAWHY_RULES_WHOLE_JOB_H
#define CUDAWHY_RULES_WHOLE_JOB_H

#include "analysis/job_outcome.h"
#include "findings/finding.h"

/* Turns the findings about such misses into notes. */
void demote_routine_misses(const struct facts *facts, const struct job_outcome *job,
                           LIST(struct finding) findings);

#endif
