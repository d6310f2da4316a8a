/* Decodes the three formats of line table that code objects have had since Python 3.9. */
#ifndef CUDAWHY_SHIM_PYTHON_LINES_H
#define CUDAWHY_SHIM_PYTHON_LINES_H

#include "python/frames.h"

/* The frame's current line, or 0 if its instruction has no line. */
long python_line_of(struct python_reader *reader, const struct python_frame *frame);

#endif
