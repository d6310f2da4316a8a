/* The trace file: JSON Lines between a line that names the format and a line that ends it. */
#ifndef CUDAWHY_TRACE_TRACE_H
#define CUDAWHY_TRACE_TRACE_H

#include <stdio.h>

#include "trace/records.h"

#define TRACE_FORMAT "cudawhy-trace"
#define NO_LIMIT_VARIABLE "CUDAWHY_NO_LIMIT"

enum { TRACE_VERSION = 1 };

/* One trace at a time. Write errors are left for the caller to find with ferror. */
void trace_begin(FILE *out);
void trace_write_json(FILE *out, const json_t *json);
void trace_write(FILE *out, const struct record_type *type, const void *record);
void trace_end(FILE *out);

/* Everything in a trace, in the order of the file. */
struct trace {
    struct run *run;     /* NULL after a bare preload or a check */
    struct check *check; /* NULL unless it is of a check */
    struct list trials, gpus;
    struct snapshot *snapshot; /* NULL unless it is of an attach */
    struct list lives, threads;
    struct host host;
    struct list events, process_states, pythons, dirs, files, cache_entries;
    struct list packages, gaps, symbols;
    bool cut_short;          /* or records are missing from it */
    int64_t missing_records; /* of those that its last line counts */
    bool has_surplus;        /* it has more records than that */
    bool is_redacted;
};

/* Each returns NULL, or what is wrong with the input. They open nothing. */
const char *trace_read(FILE *in, struct trace *trace);
/* For one that is known to be ours, however large. */
const char *trace_read_without_limits(FILE *in, struct trace *trace);

/* Whether a trace starts in this file, be it whole or not. */
bool trace_is_in(FILE *in);

/* Where a trace keeps the records of one type. */
struct trace_part {
    const struct record_type *type;
    struct list *records;
    void **only; /* in place of the list, where there is at most one */
};

void trace_each_part(struct trace *trace, void (*visit)(struct trace_part, void *), void *context);
/* Calls `visit` on each record, in an order in which they can be written. */
void trace_each_record(struct trace *trace,
                       void (*visit)(const struct record_type *, void *record, void *context),
                       void *context);
/* Its records and lists are its own; the texts are shared. */
struct trace *trace_copy(const struct trace *trace);
void trace_write_whole(FILE *out, struct trace *trace);

#endif
