/* Groups unrelated traces, such as those of many users, by cause and culprit. */
#ifndef CUDAWHY_BATCH_TRIAGE_H
#define CUDAWHY_BATCH_TRIAGE_H

#include "findings/report.h"

/* The finding by which a report is grouped; NULL if there is none. */
const struct finding *main_finding(const struct report *report);
/* "VERDICT CODE CULPRIT", with the verdict as a number. The last two may be empty. */
const char *grouping_key_of(const struct report *report);
/* Identifies the user who made the trace. It starts with "redacted" if `share` replaced
 * the name. */
const char *sender_of(const struct trace *trace);

struct trace_summary {
    const char *trace;
    const char *grouping_key; /* NULL if the trace cannot be read */
    const char *error;        /* why it cannot */
    const char *sender;
};

/* The traces that have one grouping key. */
struct bucket {
    enum verdict verdict;
    const char *code, *culprit; /* either may be NULL */
    LIST(const char) traces;
};

struct triage {
    size_t count;                /* of traces, readable or not */
    LIST(struct bucket) buckets; /* by verdict, worst first; then by size, largest first */
    LIST(const struct trace_summary) unreadable;
    enum verdict verdict;
};

struct triage triage_summaries(LIST(const struct trace_summary) summaries);

/* "a, b, c and 4 more" */
const char *name_traces(LIST(const char) traces, bool all);

#endif
