#include "collect/streams.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/table.h"
#include "base/text.h"
#include "collect/machine.h"
#include "events.h"

static void add_field(json_t *event, const char *field)
{
    size_t key_length = strspn(field, "abcdefghijklmnopqrstuvwxyz_");
    const char *key = text_slice(field, key_length);
    const char *value = field + key_length + 1;
    if (field[key_length] == FIELD_TEXT)
        json_object_set_new(event, key, json_from_text(value));
    if (field[key_length] == FIELD_NUMBER)
        json_object_set_new(event, key, json_integer(strtoll(value, NULL, 10)));
    if (field[key_length] == FIELD_ITEM) {
        if (!json_object_get(event, key))
            json_object_set_new(event, key, json_array());
        json_array_append_new(json_object_get(event, key), json_from_text(value));
    }
}

json_t *stream_next_event(const struct stream *stream, size_t *offset)
{
    json_t *event = NULL;
    while (*offset < stream->size) {
        const char *field = stream->bytes + *offset;
        *offset += strlen(field) + 1;
        if (*field == RECORD_START) {
            json_decref(event);
            event = json_pack("{s:o}", "type", json_from_text(field + 1));
        } else if (event && *field == RECORD_END) {
            return event;
        } else if (event) {
            add_field(event, field);
        }
    }
    json_decref(event);
    return NULL;
}

static struct stream *read_stream(const char *path)
{
    struct stream *stream = NEW(struct stream, .path = path);
    struct stat status;
    size_t offset = 0;
    const char *error;
    stream->bytes = read_file(path, &stream->size);
    if (!stream->bytes || stat(path, &status) != 0)
        return NULL;
    stream->events_lost = (status.st_mode & 0777) == EVENTS_MODE_AFTER_LOSS;
    json_t *first = stream_next_event(stream, &offset);
    stream->start = record_from_json(&EVENT_RECORD, first, &error);
    json_decref(first);
    return stream->start && equal(stream->start->type, "start") ? stream : NULL;
}

static int compare_starts(const void *a, const void *b)
{
    const struct event *first = ((const struct stream *)a)->start;
    const struct event *second = ((const struct stream *)b)->start;
    return (first->started > second->started) - (first->started < second->started);
}

static void link_relatives(struct list streams)
{
    struct table latest_by_pid = {0};
    EACH (struct stream, stream, streams) {
        const struct event *start = stream->start;
        const struct stream *earlier = table_get(&latest_by_pid, process_key(start, start->pid));
        int64_t parent_pid = start->forked_from ? start->forked_from : start->ppid;
        const struct stream *parent = table_get(&latest_by_pid, process_key(start, parent_pid));
        /* The same pid under the same parent is an exec, not a number used again. */
        bool is_exec = earlier && !start->forked_from &&
                       (earlier->start->ppid == start->ppid || earlier->start->forked_from);
        const struct stream *relative = is_exec ? earlier : parent;
        stream->root = relative ? relative->root : stream;
        stream->origin = start->forked_from && parent ? parent->origin : stream;
        table_set(&latest_by_pid, process_key(start, start->pid), stream);
    }
}

const char *streams_read(const char *folder, struct streams *streams)
{
    *streams = (struct streams){0};
    if (access(folder, R_OK) != 0)
        return strerror(errno);
    if (!is_folder(folder))
        return strerror(ENOTDIR);
    struct list paths = paths_matching(folder, "*" EVENTS_SUFFIX);
    EACH (const char, path, paths) {
        const struct stream *stream = read_stream(path);
        if (stream && stream->start->version > EVENTS_VERSION)
            return "its events come from a newer shim; upgrade cudawhy";
        list_add(&streams->all, stream);
        streams->unreadable += !stream;
    }
    list_sort(&streams->all, compare_starts);
    link_relatives(streams->all);
    return NULL;
}

struct streams streams_of_latest_tree(struct streams streams)
{
    const struct stream *root = NULL;
    struct streams tree = {0};
    EACH (const struct stream, stream, streams.all)
        if (stream->root == stream)
            root = stream;
    EACH (const struct stream, stream, streams.all)
        if (stream->root == root)
            list_add(&tree.all, stream);
    return tree;
}

static bool is_from_this_boot(const struct event *start)
{
    static const char *boot;
    if (!boot)
        boot = or_else(read_file("/proc/sys/kernel/random/boot_id", NULL), "");
    return start->boot ? starts_with(boot, start->boot) : !*boot;
}

bool stream_is_from_here(const struct stream *stream)
{
    const struct event *start = stream->origin->start;
    return start->uid == geteuid() && is_from_this_boot(start) &&
           equal(start->mounts, link_target("/proc/self/ns/mnt"));
}

bool stream_is_running(const struct stream *stream)
{
    /* A zombie has no program, and a reused pid is unlikely to have the same one. */
    const char *program = link_target(format("/proc/%ld/exe", stream->start->pid));
    return program && is_from_this_boot(stream->origin->start) &&
           equal(program, stream->origin->start->program);
}
