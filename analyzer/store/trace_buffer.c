#include "store/trace_buffer.h"

#include <string.h>
#include <sys/mman.h>

enum { CHUNK_SIZE = 1 << 20 }; /* a multiple of every page size */

/* open_memstream would copy the whole buffer each time it grows; mremap does not. */
static ssize_t write_bytes(void *cookie, const char *bytes, size_t size)
{
    struct trace_buffer *buffer = cookie;
    if (buffer->size + size > buffer->capacity) {
        size_t capacity = (buffer->size + size) / CHUNK_SIZE * CHUNK_SIZE + CHUNK_SIZE;
        void *memory =
            buffer->bytes
                ? mremap(buffer->bytes, buffer->capacity, capacity, MREMAP_MAYMOVE)
                : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return 0;
        buffer->bytes = memory;
        buffer->capacity = capacity;
    }
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return (ssize_t)size;
}

static ssize_t read_bytes(void *cookie, char *bytes, size_t size)
{
    struct trace_buffer *buffer = cookie;
    size = size < buffer->size - buffer->read ? size : buffer->size - buffer->read;
    if (size)
        memcpy(bytes, buffer->bytes + buffer->read, size);
    buffer->read += size;
    for (; buffer->read - buffer->released >= CHUNK_SIZE; buffer->released += CHUNK_SIZE)
        munmap(buffer->bytes + buffer->released, CHUNK_SIZE);
    return (ssize_t)size;
}

FILE *trace_buffer_writer(struct trace_buffer *buffer)
{
    return fopencookie(buffer, "w", (cookie_io_functions_t){.write = write_bytes});
}

FILE *trace_buffer_reader(struct trace_buffer *buffer)
{
    return fopencookie(buffer, "r", (cookie_io_functions_t){.read = read_bytes});
}
