/* A new trace in memory. It can be tens of megabytes, so it is outside the arena, grows without
 * being copied, and is freed while it is parsed. */
#ifndef CUDAWHY_STORE_TRACE_BUFFER_H
#define CUDAWHY_STORE_TRACE_BUFFER_H

#include <stdio.h>

/* A zeroed buffer is empty. */
struct trace_buffer {
    char *bytes;
    size_t size, capacity;
    size_t read, released; /* how many bytes the reader has consumed, and has unmapped */
};

/* Both return a stream that `buffer` must outlive, or NULL with errno set. */
FILE *trace_buffer_writer(struct trace_buffer *buffer);
/* Frees the memory as it reads, so a buffer can be read only once. */
FILE *trace_buffer_reader(struct trace_buffer *buffer);

#endif
