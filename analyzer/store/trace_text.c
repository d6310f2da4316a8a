#include "store/trace_text.h"

#include <string.h>
#include <sys/mman.h>

enum { STEP = 1 << 20 }; /* a multiple of every page size */

/* Not open_memstream, which copies all that it has each time it grows. */
static ssize_t add(void *cookie, const char *bytes, size_t size)
{
    struct trace_text *text = cookie;
    if (text->size + size > text->capacity) {
        size_t capacity = (text->size + size) / STEP * STEP + STEP;
        void *memory = text->bytes ? mremap(text->bytes, text->capacity, capacity, MREMAP_MAYMOVE)
                                   : mmap(NULL, capacity, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return 0;
        text->bytes = memory;
        text->capacity = capacity;
    }
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    return (ssize_t)size;
}

static ssize_t take(void *cookie, char *bytes, size_t size)
{
    struct trace_text *text = cookie;
    size = size < text->size - text->read ? size : text->size - text->read;
    if (size)
        memcpy(bytes, text->bytes + text->read, size);
    text->read += size;
    for (; text->read - text->released >= STEP; text->released += STEP)
        munmap(text->bytes + text->released, STEP);
    return (ssize_t)size;
}

FILE *trace_text_writer(struct trace_text *text)
{
    return fopencookie(text, "w", (cookie_io_functions_t){.write = add});
}

FILE *trace_text_consumer(struct trace_text *text)
{
    return fopencookie(text, "r", (cookie_io_functions_t){.read = take});
}
