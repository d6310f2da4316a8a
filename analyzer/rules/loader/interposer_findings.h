/* What the findings about an interposer have in common. */
#ifndef CUDAWHY_RULES_LOADER_INTERPOSER_FINDINGS_H
#define CUDAWHY_RULES_LOADER_INTERPOSER_FINDINGS_H

#include "findings/finding.h"

/* Says which file it is, how it got into the process, and how it intercepts calls. */
void add_interposer_evidence(const struct facts *facts, struct finding *finding,
                             const struct object *interposer);

/* Runs the job without it. The replay cannot tell whether that helps, so it is only suggested. */
struct fix fix_by_removing_interposer(const struct facts *facts, const struct object *interposer);

#endif
