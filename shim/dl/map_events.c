#include "dl/map_events.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "record/event_counter.h"
#include "record/stream.h"
#include "rt/proc_files.h"

static bool begin_object_event(struct event *event, const char *type, int64_t id)
{
    if (!tally_count(TALLY_LOADER, hash_mix(text_hash(type), (uint64_t)id)).write)
        return false;
    event_begin(event, type);
    event_number(event, "object", id);
    return true;
}

static bool leads_elsewhere(const char *name, const char *real_path)
{
    struct stat named = {0};
    struct stat mapped = {0};
    return SYS(newfstatat, AT_FDCWD, real_path, &mapped, 0) == 0 &&
           (SYS(newfstatat, AT_FDCWD, name, &named, 0) != 0 || named.st_dev != mapped.st_dev ||
            named.st_ino != mapped.st_ino);
}

/* Since an earlier load, the working folder, a link or the file itself may have changed. The
 * loader's name is kept where it still holds, since searches and $ORIGIN go by that. */
static struct mapped_file file_of(const char *name, uintptr_t start, const char *maps)
{
    LARGE_TABLE static char path[PATH_MAX];
    struct mapped_file file = mapped_file_at(maps, start, BUFFER_OVER(path));
    if (!*name || !file.path)
        return (struct mapped_file){name, false};
    if (file.is_deleted ? *name == '/' : !leads_elsewhere(name, file.path))
        file.path = name;
    return file;
}

void map_events_queue_map(const struct object *object, const char *name, const char *soname,
                          const struct buffer *late_maps)
{
    LARGE_TABLE static char folder[PATH_MAX];
    struct mapped_file file = file_of(name, object->start, late_maps ? late_maps->bytes : NULL);
    const char *path = file.path;
    struct stat status = {0};
    /* The kernel's vDSO has a name and no file. */
    if (soname && text_after(soname, "linux-vdso"))
        return;
    struct event event;
    if (!begin_object_event(&event, "map", object->id))
        return;
    event_text(&event, "path", path);
    event_text(&event, "soname", soname);
    event_number_if_set(&event, "late", late_maps != NULL);
    if (*path && *path != '/' && SYS(getcwd, folder, sizeof folder) > 0)
        event_text(&event, "cwd", folder);
    /* Lets the analyzer tell whether the file on disk is still the one that was loaded. */
    if (file.is_deleted) {
        event_number(&event, "size", -1);
    } else if (*path && SYS(newfstatat, AT_FDCWD, path, &status, 0) == 0) {
        event_number(&event, "size", status.st_size);
        event_number(&event, "modified", status.st_mtime);
    }
    event_queue(&event);
}

void map_events_queue_unmap(const struct object *object)
{
    struct event event;
    if (begin_object_event(&event, "unmap", object->id))
        event_queue(&event);
}
