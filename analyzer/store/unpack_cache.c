#include "store/unpack_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "os/fs.h"
#include "store/private_dir.h"

#define SHELF "unpacked"

enum { SECONDS_BETWEEN_MARKS = 24 * 3600, SECONDS_KEPT = 90 * 24 * 3600 };

/* The folder bears the mark, since a file with a new date would look replaced. */
static void mark_as_used(const char *folder)
{
    utimensat(AT_FDCWD, folder, NULL, AT_SYMLINK_NOFOLLOW);
}

const char *shelf_folder(const char *state_folder, const char *key, const char **error)
{
    const char *shelf = path_join(state_folder, SHELF);
    const char *folder = path_join(shelf, key);
    if ((*error = make_private_folder(shelf)) || (*error = make_private_folder(folder)))
        return NULL;
    struct stat status;
    if (lstat(folder, &status) == 0 && status.st_mtime < time(NULL) - SECONDS_BETWEEN_MARKS)
        mark_as_used(folder);
    return folder;
}

/* A bare preload leaves no mark, but the loader's reading shows in the access time. */
static bool was_used_since(const char *folder, time_t limit)
{
    struct stat status;
    if (lstat(folder, &status) != 0 || status.st_mtime >= limit)
        return true;
    struct list files = paths_matching(folder, "*");
    EACH (const char, file, files)
        if (lstat(file, &status) == 0 && status.st_atime >= limit)
            return true;
    return false;
}

/* By the end of the path, since a container may have the folder mounted elsewhere. */
static bool is_mapped(const char *folder)
{
    const char *part = format("/" SHELF "/%s/", path_name(folder));
    struct list listings = paths_matching("/proc", "[0-9]*/maps");
    bool is_found = false;
    EACH (const char, listing, listings) {
        const void *before_reading = arena_mark();
        is_found = is_found || contains(read_file(listing, NULL), part);
        arena_release(before_reading);
    }
    return is_found;
}

static void remove_folder(const char *folder)
{
    struct list files = paths_matching(folder, "*");
    EACH (const char, file, files)
        unlink(file);
    rmdir(folder);
}

void shelf_prune(const char *state_folder, time_t oldest_run)
{
    const char *shelf = path_join(state_folder, SHELF);
    time_t limit = time(NULL) - SECONDS_KEPT;
    if (oldest_run - SECONDS_BETWEEN_MARKS < limit)
        limit = oldest_run - SECONDS_BETWEEN_MARKS;
    struct list folders = is_own_folder(shelf) ? paths_matching(shelf, "*") : (struct list){0};
    EACH (const char, folder, folders) {
        if (!is_own_folder(folder) || was_used_since(folder, limit))
            continue;
        if (is_mapped(folder))
            mark_as_used(folder);
        /* A job may have started while /proc was read. */
        if (!was_used_since(folder, limit))
            remove_folder(folder);
    }
}
