#include "store/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "os/fs.h"
#include "store/state.h"
#include "store/unpack_cache.h"
#include "version.h"

#define NOEXEC "it is mounted noexec"

struct payload {
    const char *name;
    struct bytes content; /* of a link, its target */
    bool is_a_link;
};

/* The loader splits at the first two, and expands $LIB and its kin. */
bool preload_can_hold(const char *path)
{
    return !strpbrk(path, " :$");
}

const char *why_not_executable(int file)
{
    struct statvfs volume;
    if (fstatvfs(file, &volume) == 0 && (volume.f_flag & ST_NOEXEC))
        return NOEXEC;
    /* SELinux, AppArmor and some file systems refuse without that flag. */
    void *trial = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
    if (trial == MAP_FAILED)
        return format("code there may not run (%s)", strerror(errno));
    munmap(trial, 1);
    return NULL;
}

static bool has_content(int file, struct bytes content)
{
    char block[1 << 16];
    size_t done = 0;
    for (ssize_t count; (count = read(file, block, sizeof block)) > 0; done += (size_t)count)
        if ((size_t)count > content.size - done ||
            memcmp(block, content.start + done, (size_t)count) != 0)
            return false;
    return done == content.size;
}

/* -1 unless it is a file with this very content, which only we can change. */
static int open_if_sound(const char *path, struct bytes content)
{
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (file < 0 || (fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                     status.st_uid == geteuid() && (status.st_mode & S_IXUSR) &&
                     !(status.st_mode & (S_IWGRP | S_IWOTH)) && has_content(file, content)))
        return file;
    close(file);
    return -1;
}

static bool is_sound(const char *path, struct bytes content)
{
    int file = open_if_sound(path, content);
    if (file >= 0)
        close(file);
    return file >= 0;
}

static const char *fill_and_close(int file, struct bytes content)
{
    const char *refusal = fchmod(file, 0500) == 0 ? NULL : strerror(errno);
    return or_else(refusal, write_and_close(file, content));
}

/* The first rank to finish wins. A sound file is never replaced, since on NFS that kills the
 * processes of other machines that have it mapped. Not every file system has both calls. */
static const char *publish(const char *draft, const char *path, struct bytes content)
{
    if (link(draft, path) == 0 ||
        renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0 ||
        is_sound(path, content) || rename(draft, path) == 0)
        return NULL;
    return strerror(errno);
}

static const char *write_file(const char *path, struct bytes content)
{
    /* Writing past this limit would kill us before the program had started. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < content.size)
        return "`ulimit -f` is too low";
    char *draft = format("%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return strerror(errno);
    const char *error = fill_and_close(file, content);
    error = error ? error : publish(draft, path, content);
    unlink(draft);
    return error;
}

static const char *place_file(const char *path, struct bytes content)
{
    int file = open_if_sound(path, content);
    const char *error = file < 0 ? write_file(path, content) : NULL;
    /* Even if we could not write it, another rank may have. */
    if (file < 0 && (file = open_if_sound(path, content)) < 0)
        return or_else(error, "it does not keep a file's content, owner or mode");
    error = why_not_executable(file);
    close(file);
    return error;
}

static const char *place_link(const char *path, const char *target)
{
    if (symlink(target, path) == 0 || equal(link_target(path), target))
        return NULL;
    unlink(path);
    const char *error = symlink(target, path) == 0 ? NULL : strerror(errno);
    return equal(link_target(path), target) ? NULL : error;
}

static const char *place_in(const char *state_dir, struct payload payload, const char **error)
{
    struct statvfs volume;
    if (!payload.is_a_link && statvfs(state_dir, &volume) == 0 && (volume.f_flag & ST_NOEXEC)) {
        *error = NOEXEC;
        return NULL;
    }
    /* The sum only keeps versions and CPUs apart. Trust comes from comparing every byte. */
    uint64_t sum = lzma_crc64((const uint8_t *)payload.content.start, payload.content.size, 0);
    const char *key = format(CUDAWHY_VERSION "-%016" PRIx64, sum);
    const char *dir = unpack_cache_dir(state_dir, key, error);
    if (!dir)
        return NULL;
    const char *path = path_join(dir, payload.name);
    *error = payload.is_a_link ? place_link(path, payload.content.start)
                               : place_file(path, payload.content);
    return *error ? NULL : path;
}

static const char *place(struct payload payload, const char **error)
{
    struct list reasons = {0};
    struct list dirs = state_dirs();
    size_t first_round = dirs.count;
    for (size_t i = 0; i < dirs.count; i++) {
        const char *dir = dirs.items[i];
        struct path_trust way = {.problem = "LD_PRELOAD cannot hold a space, colon or $"};
        if (preload_can_hold(dir))
            way = state_make_dir(dir);
        /* Such a directory goes to the back. It may be all there is, as with Kubernetes' emptyDir.
         */
        if (!way.problem && way.is_exposed && i < first_round) {
            list_add(&dirs, dir);
            continue;
        }
        const char *path = way.problem ? NULL : place_in(dir, payload, &way.problem);
        if (path)
            return path;
        list_add(&reasons, format("%s: %s", dir, way.problem));
    }
    *error = format("no folder can take %s (%s); set XDG_STATE_HOME to one that can", payload.name,
                    join(reasons, "; "));
    return NULL;
}

const char *unpack_file(const char *name, struct bytes content, const char **error)
{
    return place((struct payload){name, content, false}, error);
}

const char *unpack_link(const char *target, const char **error)
{
    return place((struct payload){path_basename(target), {target, strlen(target)}, true}, error);
}
