/* Reads one traceback, as Python, loguru, rich or IPython prints it. */
#ifndef CUDAWHY_OUTPUT_TRACEBACKS_H
#define CUDAWHY_OUTPUT_TRACEBACKS_H

#include "output/exception.h"

/* Whether the line is, or ends with, the heading of a traceback. */
bool has_traceback_heading(const char *body);
bool is_frame_line(const char *body);

/* Reads from the heading or frame at *index to the line that names the exception, and leaves *index
 * there. If no such line follows, returns NULL and leaves *index at the last line that it used. */
struct exception *read_traceback(LIST(struct line) lines, size_t *index);

/* Adds a line that was printed under the frame, which may be NULL. */
void add_source_line(struct frame *frame, const char *text);

#endif
