/* One traced run of the command, from its directory of events to its report. */
#ifndef CUDAWHY_LAUNCH_ATTEMPT_H
#define CUDAWHY_LAUNCH_ATTEMPT_H

#include "findings/report.h"
#include "launch/supervise.h"
#include "store/traces.h"

struct attempt {
    char **command;
    struct run run;
    const char *dir; /* of its events */
    struct destination destination;
    const char *shared_path; /* that -o named, and that the last rank to end has; may be NULL */
    struct child child;
    const char *trace_path;      /* NULL if the trace could not be kept */
    const struct report *report; /* NULL if it did not run, or its trace could not be read */
};

/* Puts the shim into this process's environment. Returns NULL, or why it cannot be traced. */
const char *attempt_prepare(struct attempt *attempt, char **command);

/* Has the trace go where -o says and not the state directory, or complains that it cannot. */
void attempt_choose_output(struct attempt *attempt, const char *pattern);

/* Runs, collects and diagnoses; `may_follow` is supervise's. NULL, or why there is no process. */
const char *attempt_run(struct attempt *attempt, bool may_follow);

/* The last two of those steps, for a check, which starts its own processes. */
void attempt_diagnose(struct attempt *attempt, const struct check_results *results);

/* Removes the events that the trace has replaced, and older runs. */
void attempt_tidy(const struct attempt *attempt);

#endif
