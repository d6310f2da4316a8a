/* What differs between a run that works and one that does not. */
#ifndef CUDAWHY_DIFF_DIFF_H
#define CUDAWHY_DIFF_DIFF_H

#include "findings/report.h"

/* In the order of how likely each is to be the culprit. */
enum difference_kind {
    DIFFERS_IN_FINDING,
    DIFFERS_IN_STATUS,
    DIFFERS_IN_FAILING_LIBRARY,
    DIFFERS_IN_DRIVER,
    DIFFERS_IN_GPU,
    DIFFERS_IN_CUDA_LIBRARY,
    DIFFERS_IN_MACHINE,
    DIFFERS_IN_VARIABLE,
    DIFFERS_IN_PACKAGE,
    DIFFERS_IN_LIBRARY,
    DIFFERS_IN_LOCATION,
    DIFFERS_IN_USE, /* only one run loaded it, as a rule since the other ended before that */
    DIFFERS_IN_EXIT_STATUS,
};

struct difference {
    enum difference_kind kind;
    const char *subject;
    const char *good, *bad; /* NULL where that run has none */
};

struct comparison {
    const struct report *good, *bad;
    struct list differences; /* the likeliest culprit first */
};

struct comparison compare_runs(const struct report *good, const struct report *bad);

/* One thing about one run. Two with the same subject are the same if their `identity` is. */
struct fact {
    enum difference_kind kind;
    const char *subject, *identity;
    const char *text;     /* to show */
    const char *location; /* of a library */
    const struct family *family;
};

struct list facts_of(const struct report *report);
/* Only of CUDA, and of some of its processes. */
struct list facts_of_processes(const struct model *model, struct list processes);

#endif
