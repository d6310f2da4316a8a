/* What the trace cannot show. Seeing no failure where nothing could be seen is no sign of health.
 */
#ifndef CUDAWHY_RULES_BLIND_SPOTS_H
#define CUDAWHY_RULES_BLIND_SPOTS_H

#include "findings/report.h"

/* Adds to report->blind_spots. Returns whether they rule out the verdict `clean`. */
bool find_blind_spots(struct report *report);

#endif
