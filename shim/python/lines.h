/* Decodes the three formats in which code objects have kept their line numbers. */
#ifndef CUDAWHY_SHIM_PYTHON_LINES_H
#define CUDAWHY_SHIM_PYTHON_LINES_H

#include "python/frames.h"

/* The line that the frame is at; 0 if its instruction has none. */
long python_line_of(struct python_reader *reader, const struct python_frame *frame);

#endif
