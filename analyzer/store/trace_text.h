/* A new trace, held in memory. It can be tens of megabytes, so it is never there twice. */
#ifndef CUDAWHY_STORE_TRACE_TEXT_H
#define CUDAWHY_STORE_TRACE_TEXT_H

#include <stdio.h>

struct trace_text {
    char *bytes;
    size_t size, capacity;
    size_t read, released;
};

/* Both give NULL with errno set, or a stream that `text` must outlive. A zeroed text is empty. */
FILE *trace_text_writer(struct trace_text *text);
/* Gives the memory back as it goes. */
FILE *trace_text_consumer(struct trace_text *text);

#endif
