/* Writes a trace file. The caller checks for write errors with ferror. */
#ifndef CUDAWHY_TRACE_WRITE_H
#define CUDAWHY_TRACE_WRITE_H

#include <stdio.h>

#include "trace/trace.h"

/* Record by record. Only one trace can be written at a time, since the count is global. */
void trace_begin(FILE *out);
void trace_write_json(FILE *out, const json_t *json);
void trace_write(FILE *out, const struct record_type *type, const void *record);
void trace_end(FILE *out);

/* A trace that was incomplete when it was read is written as incomplete. */
void trace_write_whole(FILE *out, struct trace *trace);

#endif
