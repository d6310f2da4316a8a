/* A ring of output in a shared mapping of a file, which outlasts any death of the process. Adding
 * takes no lock, so it is safe in any thread and in signal handlers. */
#ifndef CUDAWHY_SHIM_OUTPUT_RING_H
#define CUDAWHY_SHIM_OUTPUT_RING_H

#include <stdatomic.h>

#include "output_files.h"
#include "rt/nolibc.h"

/* A store to a mapped file raises SIGBUS if the file system then needs space and has none, or
 * cannot reach its server. Where that can happen the kernel does the copying, and returns an error
 * instead. At most one of the two pointers is set. */
struct ring {
    _Atomic(struct output_ring *) for_stores;
    _Atomic(struct output_ring *) for_kernel;
    _Atomic uint64_t kernel_total;
    void *inherited; /* an ancestor's mapping, which this ring will replace */
};

/* An empty ring for a forked child. The parent's stays mapped until the child has its own, since a
 * signal handler may have forked in the middle of a store. */
static inline struct ring ring_after(const struct ring *parent)
{
    struct output_ring *file = parent->for_stores ? parent->for_stores : parent->for_kernel;
    return (struct ring){.inherited = file ? file : parent->inherited};
}

/* Returns false, and leaves no file, if it cannot be created and mapped. */
bool ring_create(struct ring *ring, const char *path);

static inline bool ring_exists(const struct ring *ring)
{
    return ring->for_stores || ring->for_kernel;
}

/* Whether the parts of a write that a ring would keep can be read. */
bool ring_can_read(const char *bytes, size_t size);

/* Returns false if the bytes could not be added. */
bool ring_add(struct ring *ring, const char *bytes, size_t size);

/* The rest is the usual case of ring_add, inline because a program may write millions of lines. */

void ring_store_at(struct output_ring *file, uint64_t position, const char *bytes, size_t size);

static inline void ring_store(struct output_ring *file, const char *bytes, size_t size)
{
    uint64_t position = atomic_fetch_add_explicit(&file->total, size, memory_order_relaxed);
    size_t offset = position % RING_END_SIZE;
    if (position < RING_BEGINNING_SIZE || offset + size > RING_END_SIZE)
        ring_store_at(file, position, bytes, size);
    else
        copy_bytes(file->end + offset, bytes, size);
}

#endif
