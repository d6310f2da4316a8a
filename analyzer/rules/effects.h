/* Decides which of a process's causes ended it, and which it survived. */
#ifndef CUDAWHY_RULES_EFFECTS_H
#define CUDAWHY_RULES_EFFECTS_H

#include "analysis/job_outcome.h"
#include "findings/finding.h"

/* The causes that the error points to ended the process. Without any, the last one did. Each
 * finding's `basis` must be set; this corrects it for the effect. */
void assign_effects(const struct facts *facts, const struct job_outcome *job,
                    LIST(struct finding) findings);

#endif
