/* Checks a change to LD_LIBRARY_PATH or LD_PRELOAD by replaying the run's loads with it. */
#ifndef CUDAWHY_FIXES_PATH_CHECK_H
#define CUDAWHY_FIXES_PATH_CHECK_H

#include "findings/finding.h"
#include "nvidia/libraries.h"

/* What a fix must achieve. Any member may be empty. */
struct fix_goal {
    const struct family *family;                 /* its libraries may come from other files */
    const struct failed_load *failed;            /* this load must succeed */
    LIST(struct failed_load) other_failed_loads; /* these must succeed too */
    LIST(const char) other_dirs;                 /* the directories that those other loads need */
    const struct file *loser;                    /* this copy must no longer be the one loaded */
    LIST(struct file) winners;                   /* one of these must be loaded instead */
};

/* Returns a fix that sets the variables in which `changed` differs from the process's own search.
 * Its confidence is CONFIDENCE_CHECKED if the replay reaches the goal and finds no side effect. */
struct fix checked_fix(const struct facts *facts, struct fix_goal goal, const char *summary,
                       const struct search *changed);

#endif
