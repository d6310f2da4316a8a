/* Picks the lines of a library's log that are worth keeping. Each line is cut to a fixed length,
 * and loses its terminal codes. A line that does not fit in the buffer ends the text. The log
 * need not end with a NUL. */
#ifndef CUDAWHY_SHIM_CUDA_LOG_LINES_H
#define CUDAWHY_SHIM_CUDA_LOG_LINES_H

#include "rt/nolibc.h"

/* For a compiler's log: its error lines or, if it has none, the lines that have no severity. It
 * never adds a warning, or a line of the source that the compiler quotes. */
void log_lines_add_errors(struct buffer *kept, const char *log, size_t length);

void log_lines_add_all(struct buffer *kept, const char *log, size_t length);

#endif
