/* Checks a change to LD_LIBRARY_PATH or LD_PRELOAD by replaying the run's loads with it. */
#ifndef CUDAWHY_FIXES_PATH_CHECK_H
#define CUDAWHY_FIXES_PATH_CHECK_H

#include "analysis/facts.h"

/* What a fix is meant to change. Any member may be empty. */
struct fix_goal {
    const struct family *family;
    const struct failed_load *failed; /* must then succeed */
    struct list other_failed_loads;   /* must then succeed too, */
    struct list other_dirs;           /* from these */
    const struct file *loser;         /* must then give way, */
    struct list winners;              /* to one of these files */
};

/* The fix that sets the variables in which `changed` differs from the process's own search. It is
 * checked if it reaches the aim and disturbs nothing else. */
struct fix checked_fix(const struct facts *facts, struct fix_goal goal, const char *summary,
                       const struct search *changed);

#endif
