#include "events/exited_filter.h"

#include "base/arena.h"
#include "base/text.h"
#include "events/raw_events.h"

/* For each pid, the latest event that records its end: exit, abort, or its parent's wait. */
static TABLE(struct event) exit_events_of(LIST(struct stream) streams)
{
    TABLE(struct event) exit_events = {0};
    EACH (const struct stream, stream, streams) {
        struct bytes rest = stream->raw;
        for (struct bytes record; (record = raw_next_record(&rest)).start;) {
            struct event event = raw_to_event(record);
            if (event.type != EVENT_EXIT && event.type != EVENT_ABORT && event.type != EVENT_REAPED)
                continue;
            int64_t pid = event.type == EVENT_REAPED ? event.pid : stream->start->pid;
            const struct event *known = table_get_number(&exit_events, pid);
            if (!known || known->time < event.time)
                table_set(&exit_events, format("%ld", pid), arena_copy(&event, sizeof event));
        }
    }
    return exit_events;
}

static bool had_ended(const TABLE(struct event) *exit_events, const struct stream *stream,
                      int64_t since)
{
    const struct event *end = table_get_number(exit_events, stream->start->pid);
    return !stream->live && end && end->time >= stream->start->started && end->time < since;
}

static const struct stream *truncate_to_start(struct stream *stream)
{
    struct bytes rest = stream->raw;
    raw_next_record(&rest);
    stream->raw.size -= rest.size;
    stream->events_lost = false;
    return stream;
}

LIST(struct stream) without_exited_processes(LIST(struct stream) streams, int64_t since)
{
    TABLE(struct event) exit_events = exit_events_of(streams);
    TABLE(struct stream) needed = {0};
    LIST(struct stream) kept = {0};
    /* A kept process inherits objects and variables from its ancestors, so those are kept too. */
    EACH (const struct stream, stream, streams)
        if (!had_ended(&exit_events, stream, since))
            for (const struct stream *ancestor = stream; ancestor; ancestor = ancestor->predecessor)
                table_set(&needed, ancestor->path, ancestor);
    EACH (struct stream, stream, streams) {
        if (table_get(&needed, stream->path))
            list_add(&kept, stream);
        /* Keep the start event, or the parent's exec event would look like that of an untraced
         * program. */
        else if (!stream->start->forked_from && stream->predecessor &&
                 table_get(&needed, stream->predecessor->path))
            list_add(&kept, truncate_to_start(stream));
    }
    return kept;
}
