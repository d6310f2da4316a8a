/* `run --retry`: which fixes a second run can test, and the environment that it gets. */
#ifndef CUDAWHY_LAUNCH_RETRY_H
#define CUDAWHY_LAUNCH_RETRY_H

#include "launch/attempt.h"

struct retry {
    struct list causes;   /* findings of the first run, whose fixes are tested */
    struct list settings; /* of those fixes, each variable once */
    const char *obstacle; /* why there is no second run; NULL if there is one */
};

/* A copy of the environment, to be taken before the shim goes into it. */
char **copy_environment(void);

/* Runs the command again if that can test a fix, and marks the fixes in the first's report. */
struct retry retry_with_fixes(const struct attempt *first, char **environment,
                              struct attempt *second);

#endif
