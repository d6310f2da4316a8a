#include "output/tail.h"

#include <fcntl.h>

#include "events.h"
#include "output/opt_out.h"
#include "record/stream.h"
#include "rt/output.h"

/* A ring costs about as much as this many appends, and most processes print less. */
enum { APPENDS_BEFORE_RING = 128, BYTES_BEFORE_RING = 64 * 1024 };
/* For a process that cannot have a ring. */
enum { MAX_APPENDS = 16 * 1024, MAX_APPENDED_BYTES = 1024 * 1024 };

void tail_begin(struct tail *tail, const char *suffix)
{
    *tail = (struct tail){.suffix = suffix};
}

/* Otherwise the collector would take an earlier error for the final one. */
static void mark_if_lost(struct tail *tail, const char *path, bool is_lost)
{
    if (atomic_exchange(&tail->lacks_latest, is_lost) != is_lost)
        SYS(fchmodat, AT_FDCWD, path, is_lost ? EVENTS_MODE_AFTER_LOSS : 0600);
}

static void stop(struct tail *tail, const char *path)
{
    tail->has_stopped = true;
    stream_mark_incomplete(path);
}

/* Other threads go on appending meanwhile. */
static bool create_ring(struct tail *tail, const char *path)
{
    if (atomic_exchange(&tail->is_creating_ring, true))
        return false;
    bool exists = ring_exists(&tail->ring) || ring_create(&tail->ring, path);
    tail->is_creating_ring = false;
    return exists;
}

/* After a failure, tries again at each doubling: descriptors or space may be free by then. */
static bool is_ring_due(size_t appends, size_t bytes_before, size_t bytes_after)
{
    bool has_doubled = (bytes_before ^ bytes_after) > bytes_before;
    return (appends >= APPENDS_BEFORE_RING && !(appends & (appends - 1))) ||
           (bytes_after >= BYTES_BEFORE_RING && has_doubled);
}

static void add_to_files(struct tail *tail, const char *bytes, size_t size)
{
    char path[text_length(stream_path()) + text_length(tail->suffix) + sizeof RING_SUFFIX];
    struct buffer name = BUFFER_OVER(path);
    buffer_add(&name, stream_path());
    buffer_add(&name, tail->suffix);
    size_t plain_length = name.length;
    buffer_add(&name, RING_SUFFIX);
    size_t appends = tail->appends++;
    size_t before = atomic_fetch_add(&tail->appended_bytes, size);
    if (ring_exists(&tail->ring) ||
        (is_ring_due(appends, before, before + size) && create_ring(tail, path))) {
        if (!ring_add(&tail->ring, bytes, size))
            stop(tail, path);
        return;
    }
    path[plain_length] = '\0';
    struct iovec piece = {(void *)bytes, size};
    bool is_over_limit = appends > MAX_APPENDS || before + size > MAX_APPENDED_BYTES;
    if (is_over_limit && !tail->is_creating_ring && !ring_exists(&tail->ring))
        stop(tail, path);
    else
        mark_if_lost(tail, path, !output_write(path, APPEND_OR_CREATE, &piece, 1));
}

void tail_add_slowly(struct tail *tail, const char *bytes, size_t size)
{
    if (tail->has_stopped)
        return;
    if (!tail->appends && opt_out_applies())
        tail->has_stopped = true;
    else
        add_to_files(tail, bytes, size);
}
