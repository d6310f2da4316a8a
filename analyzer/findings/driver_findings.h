/* What the findings about the driver and the GPU have in common. */
#ifndef CUDAWHY_FINDINGS_DRIVER_FINDINGS_H
#define CUDAWHY_FINDINGS_DRIVER_FINDINGS_H

#include "analysis/failure.h"
#include "findings/finding.h"

/* A cause, with the failure's call as its symptom. `when` is used only if there is no such call. */
struct finding *new_driver_finding(const struct facts *facts, const struct failure *failure,
                                   enum finding_code code, struct event_time when,
                                   const char *summary);

/* Adds the call as evidence, unless it is NULL or the symptom itself. */
void add_inner_call(struct finding *finding, const struct failure *failure,
                    const struct call *call);

#endif
