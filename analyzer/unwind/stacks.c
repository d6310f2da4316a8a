#include "unwind/stacks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "events.h"
#include "os/fs.h"
#include "os/mounts.h"
#include "stack_copy.h"

#define FRAMES_SUFFIX ".frames"

/* So that a thousand workers that fail alike do not cost a thousand stacks. */
enum { MAX_OF_A_KIND = 16, MAX_ABORTS = 256 }; /* aborts look alike until they are unwound */

struct map {
    const char *path;
    int64_t size, modified;
    bool is_checked;
};

struct lookup {
    const struct stacks *stacks;
    const struct event *start;
};

void stacks_note_map(struct stacks *stacks, const struct event *event)
{
    const struct map *known = table_get_number(&stacks->maps, event->object);
    if (!known || event->cwd || known->size != event->size || known->modified != event->modified)
        table_set(&stacks->maps, format("%ld", event->object),
                  NEW(struct map, path_join(event->cwd, event->path), event->size, event->modified,
                      false));
}

static const char *find_unchanged_file(int64_t id, const void *context)
{
    const struct lookup *lookup = context;
    struct map *map = table_get_number(&lookup->stacks->maps, id);
    const struct event *start = lookup->start;
    struct stat status;
    if (!map || !map->path)
        return NULL;
    /* Of the program itself the shim records no size or date, but it cannot be newer than its run.
     */
    if (!*map->path) {
        bool is_older =
            start->program && may_touch(start->program) && stat(start->program, &status) == 0 &&
            status.st_mtim.tv_sec * 1000000 + status.st_mtim.tv_nsec / 1000 <= start->started;
        return is_older ? start->program : NULL;
    }
    if (!map->is_checked && (!may_touch(map->path) || stat(map->path, &status) != 0 ||
                             status.st_size != map->size || status.st_mtime != map->modified))
        map->path = NULL;
    map->is_checked = true;
    return map->path;
}

static struct bytes as_raw_events(struct list frames, int64_t stack)
{
    struct raw_buffer buffer;
    FILE *out = raw_buffer_open(&buffer);
    if (!out)
        return (struct bytes){0};
    EACH (const struct unwound_frame, frame, frames) {
        raw_begin(out, "frame");
        raw_number(out, "stack", stack);
        raw_number(out, "object", frame->object);
        raw_number(out, "offset", (int64_t)frame->offset);
        raw_text(out, "name", frame->function);
        raw_end(out);
    }
    return raw_buffer_close(&buffer);
}

static void keep(const char *path, struct bytes bytes)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    if (write(file, bytes.start, bytes.size) != (ssize_t)bytes.size)
        unlink(path);
    close(file);
}

static bool has_enough_like(struct stacks *stacks, const struct event *event)
{
    const char *kind = format("%s %ld %ld %s", or_else(event->function, event->type_name),
                              event->status, event->caller, or_else(event->error, ""));
    int *count = table_get(&stacks->counts_by_kind, kind);
    if (!count)
        table_set(&stacks->counts_by_kind, kind, count = NEW(int, 0));
    return ++*count > (event->type == EVENT_ABORT ? MAX_ABORTS : MAX_OF_A_KIND);
}

struct bytes stacks_take(struct stacks *stacks, const struct stream *stream,
                         const struct event *event)
{
    const char *stem = format("%s/" STACKS_FOLDER "/%s.%ld", path_dirname(stream->path),
                              path_basename(stream->path), event->stack);
    const char *raw_path = format("%s" RAW_STACK_SUFFIX, stem);
    const char *frames_path = format("%s" FRAMES_SUFFIX, stem);
    struct bytes raw = {0};
    struct bytes frames = {0};
    if (!has_enough_like(stacks, event) && !(frames.start = read_file(frames_path, &frames.size)))
        raw.start = read_file(raw_path, &raw.size);
    if (raw.start) {
        struct lookup lookup = {stacks, stream->origin->start};
        frames = as_raw_events(unwind_stack(&stacks->unwinder, raw, find_unchanged_file, &lookup),
                               event->stack);
    }
    if (stream->is_borrowed)
        return frames;
    if (raw.start)
        keep(frames_path, frames);
    unlink(raw_path);
    return frames;
}
