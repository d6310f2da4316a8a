#include "events/exited_filter.h"

#include "base/arena.h"

/* For each pid, the last word of its end: its own, or that of the parent who waited for it. */
static struct table exit_statuses_of(struct list streams)
{
    struct table exit_statuses = {0};
    EACH (const struct stream, stream, streams) {
        struct bytes rest = stream->raw;
        for (struct bytes record; (record = raw_next_record(&rest)).start;) {
            struct event event = raw_to_event(record);
            if (event.type != EVENT_EXIT && event.type != EVENT_ABORT && event.type != EVENT_REAPED)
                continue;
            int64_t pid = event.type == EVENT_REAPED ? event.pid : stream->start->pid;
            const struct event *known = table_get_number(&exit_statuses, pid);
            if (!known || known->time < event.time)
                table_set(&exit_statuses, format("%ld", pid), arena_copy(&event, sizeof event));
        }
    }
    return exit_statuses;
}

static bool had_ended(const struct table *exit_statuses, const struct stream *stream, int64_t since)
{
    const struct event *end = table_get_number(exit_statuses, stream->start->pid);
    return !stream->live && end && end->time >= stream->start->started && end->time < since;
}

static const struct stream *only_its_start(struct stream *stream)
{
    struct bytes rest = stream->raw;
    raw_next_record(&rest);
    stream->raw.size -= rest.size;
    stream->events_lost = false;
    return stream;
}

struct list without_exited_processes(struct list streams, int64_t since)
{
    struct table exit_statuses = exit_statuses_of(streams);
    struct table whole = {0};
    struct list kept = {0};
    /* A process needs those that it came from, for their objects and variables. */
    EACH (const struct stream, stream, streams)
        if (!had_ended(&exit_statuses, stream, since))
            for (const struct stream *link = stream; link; link = link->relative)
                table_set(&whole, link->path, link);
    EACH (struct stream, stream, streams) {
        if (table_get(&whole, stream->path))
            list_add(&kept, stream);
        /* Without its start, the parent's record of launching it would mean an untraced program. */
        else if (!stream->start->forked_from && stream->relative &&
                 table_get(&whole, stream->relative->path))
            list_add(&kept, only_its_start(stream));
    }
    return kept;
}
