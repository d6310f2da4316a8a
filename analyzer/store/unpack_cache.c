#include "store/unpack_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "os/fs.h"
#include "store/private_dir.h"

#define UNPACK_CACHE "unpacked"

enum { SECONDS_BETWEEN_MARKS = 24 * 3600, SECONDS_KEPT = 90 * 24 * 3600 };

/* The directory bears the mark, since a file with a new date would look replaced. */
static void mark_as_used(const char *dir)
{
    utimensat(AT_FDCWD, dir, NULL, AT_SYMLINK_NOFOLLOW);
}

const char *unpack_cache_dir(const char *state_dir, const char *key, const char **error)
{
    const char *unpack_cache = path_join(state_dir, UNPACK_CACHE);
    const char *dir = path_join(unpack_cache, key);
    if ((*error = make_private_dir(unpack_cache)) || (*error = make_private_dir(dir)))
        return NULL;
    struct stat status;
    if (lstat(dir, &status) == 0 && status.st_mtime < time(NULL) - SECONDS_BETWEEN_MARKS)
        mark_as_used(dir);
    return dir;
}

/* A bare preload leaves no mark, but the loader's reading shows in the access time. */
static bool was_used_since(const char *dir, time_t limit)
{
    struct stat status;
    if (lstat(dir, &status) != 0 || status.st_mtime >= limit)
        return true;
    struct list files = paths_matching(dir, "*");
    EACH (const char, file, files)
        if (lstat(file, &status) == 0 && status.st_atime >= limit)
            return true;
    return false;
}

/* By the end of the path, since a container may have the directory mounted elsewhere. */
static bool is_mapped(const char *dir)
{
    const char *part = format("/" UNPACK_CACHE "/%s/", path_basename(dir));
    struct list listings = paths_matching("/proc", "[0-9]*/maps");
    bool is_found = false;
    EACH (const char, listing, listings) {
        const void *before_reading = arena_mark();
        is_found = is_found || contains(read_file(listing, NULL), part);
        arena_release(before_reading);
    }
    return is_found;
}

static void remove_dir(const char *dir)
{
    struct list files = paths_matching(dir, "*");
    EACH (const char, file, files)
        unlink(file);
    rmdir(dir);
}

void unpack_cache_prune(const char *state_dir, time_t oldest_run)
{
    const char *unpack_cache = path_join(state_dir, UNPACK_CACHE);
    time_t limit = time(NULL) - SECONDS_KEPT;
    if (oldest_run - SECONDS_BETWEEN_MARKS < limit)
        limit = oldest_run - SECONDS_BETWEEN_MARKS;
    struct list dirs =
        is_own_dir(unpack_cache) ? paths_matching(unpack_cache, "*") : (struct list){0};
    EACH (const char, dir, dirs) {
        if (!is_own_dir(dir) || was_used_since(dir, limit))
            continue;
        if (is_mapped(dir))
            mark_as_used(dir);
        /* A job may have started while /proc was read. */
        if (!was_used_since(dir, limit))
            remove_dir(dir);
    }
}
