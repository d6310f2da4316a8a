#include "store/state.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/system.h"
#include "base/text.h"
#include "events.h"
#include "os/fs.h"
#include "stack_copy.h"
#include "store/private_dir.h"
#include "store/unpack_cache.h"

enum {
    TRACES_KEPT = 10,
    MAX_FILES_WAITED_FOR = 1000,
    SECONDS_RANKS_ARE_KEPT = 24 * 3600,
    SECONDS_RAW_STACKS_ARE_KEPT = 24 * 3600,
    SECONDS_EVENTS_ARE_KEPT = 30 * 24 * 3600
};

#define RUN_NAMES "run-*"
#define RANKS_RUN "run-rank-"
#define RUN_STAMP "%Y%m%d-%H%M%S"
#define STACKS "*" EVENTS_SUFFIX ".*"

static void add_shared(struct list *dirs, const char *parent)
{
    if (starts_with(parent, "/"))
        list_add_text_once(
            dirs, path_join(parent, format("%s%u", path_basename(STATE_BEFORE_UID), geteuid())));
}

struct list state_dirs(void)
{
    struct list dirs = {0};
    if (starts_with(getenv("XDG_STATE_HOME"), "/"))
        list_add(&dirs, format("%s" STATE_UNDER_XDG, getenv("XDG_STATE_HOME")));
    if (starts_with(getenv("HOME"), "/"))
        list_add(&dirs, format("%s" STATE_UNDER_HOME, getenv("HOME")));
    add_shared(&dirs, path_dirname(STATE_BEFORE_UID));
    add_shared(&dirs, getenv("TMPDIR"));
    /* Often all that can be written where the root file system is read-only. */
    add_shared(&dirs, "/dev/shm");
    /* For the shim, where all of those are noexec. */
    add_shared(&dirs, "/var/tmp");
    add_shared(&dirs, getenv("XDG_RUNTIME_DIR"));
    return dirs;
}

/* A user may link or open up the directory in their home, but not one in a place that all share. */
static struct path_trust way_to_state(const char *dir, bool may_create)
{
    struct path_trust way = check_own_dir_trust(dir, may_create);
    struct stat status;
    if (way.problem || !starts_with(path_basename(dir), path_basename(STATE_BEFORE_UID)))
        return way;
    if (lstat(dir, &status) != 0 || S_ISLNK(status.st_mode))
        way.problem = "it is a link";
    else if (status.st_mode & 077)
        way.problem = "it is open to other users";
    return way;
}

struct path_trust state_make_dir(const char *dir)
{
    return way_to_state(dir, true);
}

/* A directory can be made on a disk, or under a quota, that has no room for a file. */
static bool has_room(const char *dir)
{
    static const char block[4096];
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof block)
        return true;
    const char *trial = path_join(dir, "room");
    int file = open(trial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written = file >= 0 && write(file, block, sizeof block) == sizeof block;
    is_written &= file >= 0 && close(file) == 0;
    unlink(trial);
    return is_written;
}

const char *state_new_run(bool is_a_rank, const char **error)
{
    char stamp[32];
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, RUN_STAMP, gmtime(&now));
    struct list reasons = {0};
    struct list dirs = state_dirs();
    EACH (const char, dir, dirs) {
        char *run = format("%s/%s%s-XXXXXX", dir, is_a_rank ? RANKS_RUN : "run-", stamp);
        const char *problem = state_make_dir(dir).problem;
        mode_t mask = umask(077);
        if (!problem && !mkdtemp(run))
            problem = strerror(errno);
        umask(mask);
        if (!problem && has_room(run))
            return run;
        if (!problem)
            rmdir(run);
        list_add(&reasons, format("%s: %s", dir, or_else(problem, "it has no room")));
    }
    *error = format("no folder can be written (%s)", join(reasons, "; "));
    return NULL;
}

struct entry {
    const char *path;
    struct timespec modified;
};

static int newest_first(const void *a, const void *b)
{
    struct timespec first = ((const struct entry *)a)->modified;
    struct timespec second = ((const struct entry *)b)->modified;
    if (first.tv_sec != second.tv_sec)
        return first.tv_sec > second.tv_sec ? -1 : 1;
    return (first.tv_nsec < second.tv_nsec) - (first.tv_nsec > second.tv_nsec);
}

/* What another user put in our directory is neither read nor removed. */
static struct list entries_of(struct list paths)
{
    struct list entries = {0};
    struct stat status;
    EACH (const char, path, paths)
        if (lstat(path, &status) == 0 && status.st_uid == geteuid())
            list_add(&entries, NEW(struct entry, path, status.st_mtim));
    list_sort(&entries, newest_first);
    return entries;
}

/* Nothing is removed through a link. */
static struct list files_in(const char *dir, const char *pattern)
{
    return is_own_dir(dir) ? paths_matching(dir, pattern) : (struct list){0};
}

static struct list stacks_in(const char *dir, const char *pattern)
{
    return is_own_dir(dir) ? files_in(path_join(dir, STACKS_FOLDER), pattern) : (struct list){0};
}

static struct list events_in(const char *dir)
{
    struct list files = stacks_in(dir, STACKS);
    list_add_all(&files, files_in(dir, "*" EVENTS_SUFFIX));
    return files;
}

static void remove_dir(const char *dir, struct list files)
{
    EACH (const char, file, files)
        unlink(file);
    rmdir(path_join(dir, STACKS_FOLDER));
    rmdir(dir);
}

void state_remove_events(const char *dir)
{
    if (!is_own_dir(dir))
        return;
    struct list files = events_in(dir);
    /* Thousands of files can take a disk seconds, which the user need not wait for. */
    pid_t child = files.count > MAX_FILES_WAITED_FOR ? fork() : -1;
    if (child == 0) {
        close_descriptors(0, -1, -1);
        remove_dir(dir, files);
        _exit(0);
    }
    if (child < 0)
        remove_dir(dir, files);
}

static void remove_older(struct list files, time_t limit)
{
    struct list entries = entries_of(files);
    EACH (const struct entry, entry, entries)
        if (entry->modified.tv_sec < limit)
            unlink(entry->path);
}

/* A run keeps its directory of events while any of its processes lives, on whatever machine. */
static time_t start_of_oldest_unfinished(struct list runs)
{
    time_t oldest = time(NULL);
    EACH (const struct entry, run, runs) {
        struct tm start = {0};
        const char *stamp = strpbrk(path_basename(run->path), "0123456789");
        if (stamp && !ends_with(run->path, TRACE_SUFFIX) && strptime(stamp, RUN_STAMP, &start) &&
            timegm(&start) < oldest && exists(run->path))
            oldest = timegm(&start);
    }
    return oldest;
}

static void prune_unpacked(time_t oldest_run)
{
    struct list dirs = state_dirs();
    EACH (const char, dir, dirs)
        if (!way_to_state(dir, false).problem)
            unpack_cache_prune(dir, oldest_run);
}

void state_prune(const char *state)
{
    struct list dirs = subdirs_of(state);
    EACH (const char, dir, dirs)
        remove_older(stacks_in(dir, "*" RAW_STACK_SUFFIX),
                     time(NULL) - SECONDS_RAW_STACKS_ARE_KEPT);
    time_t too_old = time(NULL) - SECONDS_EVENTS_ARE_KEPT;
    size_t traces = 0;
    struct list runs = entries_of(paths_matching(state, RUN_NAMES));
    /* Events go by age alone: they may be those of a long job that is still running. */
    EACH (const struct entry, run, runs) {
        bool is_spared = starts_with(path_basename(run->path), RANKS_RUN) &&
                         run->modified.tv_sec > time(NULL) - SECONDS_RANKS_ARE_KEPT;
        if (ends_with(run->path, TRACE_SUFFIX) && !is_spared && ++traces > TRACES_KEPT)
            unlink(run->path);
        if (!ends_with(run->path, TRACE_SUFFIX) && run->modified.tv_sec < too_old)
            state_remove_events(run->path);
    }
    remove_older(events_in(format("%s" BARE_EVENTS_FOLDER, state)), too_old);
    prune_unpacked(start_of_oldest_unfinished(runs));
}

/* A directory is as new as its newest event. */
static void add_events_dir(struct list *entries, const char *dir)
{
    struct list files = entries_of(paths_matching(dir, "*" EVENTS_SUFFIX));
    const struct entry *newest = list_at(&files, 0);
    if (newest)
        list_add(entries, NEW(struct entry, dir, newest->modified));
}

struct latest state_latest(void)
{
    struct list entries = {0};
    struct list dirs = state_dirs();
    EACH (const char, dir, dirs) {
        if (way_to_state(dir, false).problem)
            continue;
        struct list runs = entries_of(paths_matching(dir, RUN_NAMES));
        EACH (const struct entry, run, runs) {
            if (ends_with(run->path, TRACE_SUFFIX))
                list_add(&entries, run);
            else if (!exists(format("%s" TRACE_SUFFIX, run->path)))
                add_events_dir(&entries, run->path);
        }
        add_events_dir(&entries, format("%s" BARE_EVENTS_FOLDER, dir));
    }
    if (*or_else(getenv(EVENTS_FOLDER_VARIABLE), ""))
        add_events_dir(&entries, getenv(EVENTS_FOLDER_VARIABLE));
    list_sort(&entries, newest_first);
    const struct entry *newest = list_at(&entries, 0);
    if (!newest)
        return (struct latest){0};
    /* A run with -o leaves a link to its trace. */
    const char *target = ends_with(newest->path, TRACE_SUFFIX) ? link_target(newest->path) : NULL;
    return (struct latest){or_else(target, newest->path),
                           fnmatch(RUN_NAMES, path_basename(newest->path), 0) != 0};
}
