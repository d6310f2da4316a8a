/* Reports the failures that no rule explained, with the facts and without a guess. */
#ifndef CUDAWHY_RULES_UNEXPLAINED_H
#define CUDAWHY_RULES_UNEXPLAINED_H

#include "findings/conclusions.h"

/* A warning for each such load, and one for the first such call. */
LIST(struct finding) unexplained_findings(const struct facts *facts,
                                          const struct conclusions *so_far);

/* Whether some finding, failed load or failed call could be why the process failed. */
bool has_possible_reason_for_exit(const struct facts *facts, const struct conclusions *so_far);

/* The fix of a finding that has no better one. */
extern const char READ_THE_LOG[];

#endif
