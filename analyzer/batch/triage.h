/* Traces from many people, grouped by cause and culprit. */
#ifndef CUDAWHY_BATCH_TRIAGE_H
#define CUDAWHY_BATCH_TRIAGE_H

#include "findings/report.h"

/* What a report comes to, as text that is equal for traces that belong together. */
const char *grouping_key_of(const struct report *report);
/* Equal for the traces of one person. It starts with "redacted" if that is only a stand-in. */
const char *sender_of(const struct trace *trace);
/* The finding that it is filed under; NULL if it has none. */
const struct finding *main_finding(const struct report *report);

struct trace_summary {
    const char *trace;
    const char *text;   /* from grouping_key_of; NULL if the trace cannot be read */
    const char *error;  /* why not */
    const char *sender; /* from sender_of */
};

struct bucket {
    enum verdict verdict;
    const char *code, *culprit; /* either may be NULL */
    struct list traces;
};

struct queue {
    size_t count;           /* of traces, readable or not */
    struct list buckets;    /* causes first, and the largest first */
    struct list unreadable; /* tickets */
    enum verdict verdict;
};

struct queue triage_summaries(struct list tickets);

/* "a, b, c and 4 more" */
const char *name_traces(struct list traces, bool all);

#endif
