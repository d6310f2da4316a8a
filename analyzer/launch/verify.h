/* Whether a second run shows that a cause is gone. Its mere absence there does not. */
#ifndef CUDAWHY_LAUNCH_VERIFY_H
#define CUDAWHY_LAUNCH_VERIFY_H

#include "launch/traced_run.h"

/* `cause` is a finding of the first run. Returns NULL if it is gone. */
const char *why_not_verified(const struct finding *cause, const struct traced_run *second);

#endif
