/* Decides which failed loads hurt the program. Healthy programs try many libraries that are absent.
 */
#ifndef CUDAWHY_ANALYSIS_IMPACT_H
#define CUDAWHY_ANALYSIS_IMPACT_H

#include "analysis/facts.h"

/* Sets the impact and the symptom of each failed load. `failed_calls` may have followed from one:
 * they are the failures that the program saw, less those that the driver explains. */
void classify_impact(struct facts *facts, LIST(const struct call) failed_calls, bool needs_driver);

#endif
