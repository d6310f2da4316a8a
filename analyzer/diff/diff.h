/* What differs between a run that works and one that does not. */
#ifndef CUDAWHY_DIFF_DIFF_H
#define CUDAWHY_DIFF_DIFF_H

#include "diff/properties.h"

struct difference {
    enum difference_kind kind;
    const char *subject;
    const char *good, *bad; /* NULL where that run has none */
};

struct comparison {
    const struct report *good, *bad;
    LIST(struct difference) differences; /* the likeliest cause first */
};

struct comparison compare_runs(const struct report *good, const struct report *bad);

#endif
