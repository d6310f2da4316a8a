/* `run --retry`: which fixes a second run can test, and the environment that it gets. */
#ifndef CUDAWHY_LAUNCH_RETRY_H
#define CUDAWHY_LAUNCH_RETRY_H

#include "launch/traced_run.h"

struct retry {
    LIST(struct finding) causes;         /* findings of the first run, whose fixes are tested */
    LIST(const struct setting) settings; /* of those fixes, each variable once */
    const char *obstacle;                /* why there is no second run; NULL if there is one */
};

/* Call this before the shim is added to the environment. */
char **copy_environment(void);

/* Runs the command again if that can test a fix, and records the outcome in the first
 * run's report. */
struct retry retry_with_fixes(const struct traced_run *first, char **environment,
                              struct traced_run *second);

#endif
