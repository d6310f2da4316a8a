/* The lines of a file as UTF-8, whether it is gzipped or in UTF-16, and whatever ends them. */
#ifndef CUDAWHY_TRACE_LINES_H
#define CUDAWHY_TRACE_LINES_H

#include <stdio.h>

#include "base/text.h"

enum { LINE_MAX_LEN = 16 << 20 };

struct lines {
    size_t number;     /* of the line given last */
    size_t size;       /* of all the text so far */
    bool is_too_long;  /* that line reached LINE_MAX_LEN, and is only its start */
    bool is_gzipped;   /* known from the first line on */
    const char *error; /* a compressed file that merely ends early has none */
    struct decoder *decoder;
};

/* A stream that has a descriptor is read through that descriptor, so nothing may have been read
 * from it with stdio. A stream in memory has none, and is not checked for compression. */
struct lines lines_open(FILE *in);
/* Valid until the next call, and followed by a NUL. Its start is NULL after the last line. */
struct bytes lines_next(struct lines *lines);
/* Leaves the file open. */
void lines_close(struct lines *lines);

#endif
