/* What the engine has concluded about one process. Only the engine changes it. */
#ifndef CUDAWHY_FINDINGS_CONCLUSIONS_H
#define CUDAWHY_FINDINGS_CONCLUSIONS_H

#include "findings/finding.h"

struct conclusions {
    LIST(struct finding) findings;
    bool *is_load_explained; /* by the failed load's index */
    LIST(const struct call) explained_calls;
    /* Positions in the events. Findings explain every call from the first on. Calls from the second
     * on are only presumed to follow from an explained load, so a rule may still give one a cause.
     */
    struct optional calls_explained_from, calls_presumed_from;
};

bool is_load_explained(const struct conclusions *so_far, const struct failed_load *failed);
bool is_call_explained(const struct conclusions *so_far, const struct call *call);

/* Whether it mattered, or may have, and is not explained. */
bool is_unexplained_load(const struct conclusions *so_far, const struct failed_load *failed);
/* Whether the program saw it fail, did not recover, and it is neither explained nor presumed to
 * follow from an explained load. */
bool is_unexplained_call(const struct facts *facts, const struct conclusions *so_far,
                         const struct call *call);

bool has_a_cause(const struct conclusions *so_far);

#endif
