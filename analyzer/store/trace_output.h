/* Writes a trace to the file, pipe or device that the user names. */
#ifndef CUDAWHY_STORE_TRACE_OUTPUT_H
#define CUDAWHY_STORE_TRACE_OUTPUT_H

#include "store/trace_buffer.h"

struct trace_output {
    const char *path;
    int descriptor; /* of a pipe or device; -1 for a regular file, which is replaced atomically */
};

/* Both return NULL, or why the path cannot be written. Open it before the trace is made, so that a
 * bad path is reported early. Writing closes the descriptor. */
const char *trace_output_open(struct trace_output *output, const char *path);
const char *trace_output_write(const struct trace_output *output, struct trace_buffer buffer);

#endif
