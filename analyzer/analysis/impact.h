/* Decides which failed loads hurt the program. Healthy programs try many libraries that are absent.
 */
#ifndef CUDAWHY_ANALYSIS_IMPACT_H
#define CUDAWHY_ANALYSIS_IMPACT_H

#include "analysis/facts.h"

/* Sets the impact and the symptom of each failed load. `failed_calls` may have followed from one:
 * they are the failures that the program saw, less those that the driver explains. */
void classify_impact(struct facts *facts, LIST(const struct call) failed_calls, bool needs_driver);

/* Whether the caller asked for this very name, did not find it, and no failed call followed. */
bool is_direct_miss(const struct failed_load *failed);

/* Whether the program missed a CUDA library in that way, and then worked on the GPU. */
bool was_done_without(const struct facts *facts, const struct failed_load *failed);

#endif
