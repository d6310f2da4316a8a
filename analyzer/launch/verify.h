/* Decides whether a second run proves that a cause is gone. That the run lacks the finding is not
 * enough: it must also have reached the point where the first run failed. */
#ifndef CUDAWHY_LAUNCH_VERIFY_H
#define CUDAWHY_LAUNCH_VERIFY_H

#include "launch/traced_run.h"

/* `cause` is a finding of the first run. Returns NULL if it is gone, or else the doubt. */
const char *why_not_verified(const struct finding *cause, const struct traced_run *second);

#endif
