#include "record/event_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "events.h"

static bool make_writable(struct buffer *path)
{
    if (path->overflowed)
        return false;
    long result = SYS(faccessat, AT_FDCWD, path->bytes, W_OK | X_OK);
    if (result != -ENOENT)
        return result == 0;
    for (size_t end = 1; end <= path->length; end++) {
        char kept = path->bytes[end];
        if (kept != '/' && kept != '\0')
            continue;
        path->bytes[end] = '\0';
        result = SYS(mkdirat, AT_FDCWD, path->bytes, 0700);
        path->bytes[end] = kept;
    }
    return result == 0 || result == -EEXIST;
}

/* A child that starts elsewhere would read a relative name differently, and scatter folders. */
static const char *make_variable_absolute(const char *relative)
{
    LARGE_TABLE static char entry[PATH_MAX];
    struct buffer text = BUFFER_OVER(entry);
    buffer_add(&text, EVENTS_FOLDER_VARIABLE "=");
    char *value = entry + text.length;
    if (!buffer_add_absolute(&text, relative))
        return NULL;
    *environment_entry(environ, EVENTS_FOLDER_VARIABLE) = entry;
    return value;
}

static bool try_under(struct buffer *path, const char *parent, const char *rest)
{
    if (!parent || *parent != '/')
        return false;
    *path = (struct buffer){.bytes = path->bytes, .capacity = path->capacity};
    buffer_add(path, parent);
    buffer_add(path, rest);
    return make_writable(path);
}

/* Anyone can plant this name, so it counts only as a real folder that is ours alone. */
static bool try_shared_temporary(struct buffer *path, const char *rest)
{
    char name[64];
    struct buffer state = BUFFER_OVER(name);
    long user = SYS(geteuid);
    buffer_add(&state, STATE_BEFORE_UID);
    buffer_add_number(&state, user);
    SYS(mkdirat, AT_FDCWD, name, 0700);
    struct stat status = {0};
    if (SYS(newfstatat, AT_FDCWD, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISDIR(status.st_mode) || status.st_uid != user || (status.st_mode & 077))
        return false;
    return try_under(path, name, rest);
}

static bool is_ours(const char *folder)
{
    struct stat status = {0};
    return SYS(newfstatat, AT_FDCWD, folder, &status, 0) == 0 && status.st_uid == SYS(geteuid);
}

/* Of the name itself, and of what it leads to. One that is absent will be made. */
static bool is_anothers(const char *path, mode_t forbidden)
{
    struct stat status = {0};
    long user = SYS(geteuid);
    if (SYS(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (S_ISLNK(status.st_mode) && (!status.st_uid || status.st_uid == user))
        SYS(newfstatat, AT_FDCWD, path, &status, 0);
    return (status.st_uid && status.st_uid != user) || (status.st_mode & forbidden);
}

/* In a home such as /tmp, or one that another user has made, any name may be planted. */
static bool try_under_private(struct buffer *path, const char *variable, const char *state,
                              const char *rest)
{
    const char *parent = environment_value(variable);
    if (!parent || *parent != '/' || is_anothers(parent, S_IWOTH))
        return false;
    *path = (struct buffer){.bytes = path->bytes, .capacity = path->capacity};
    buffer_add(path, parent);
    buffer_add(path, state);
    if (is_anothers(path->bytes, 0))
        return false;
    buffer_add(path, rest);
    return make_writable(path);
}

bool folder_prepare(struct buffer *path, const char *lent)
{
    if (lent)
        return try_under(path, lent, "");
    const char *chosen = environment_value(EVENTS_FOLDER_VARIABLE);
    if (chosen && *chosen)
        return try_under(path, *chosen == '/' ? chosen : make_variable_absolute(chosen), "");
    return try_under_private(path, "XDG_STATE_HOME", STATE_UNDER_XDG, BARE_EVENTS_FOLDER) ||
           try_under_private(path, "HOME", STATE_UNDER_HOME, BARE_EVENTS_FOLDER) ||
           try_shared_temporary(path, BARE_EVENTS_FOLDER);
}

/* Whoever else could change the link would choose what our children load. */
static bool try_link(struct buffer *path, const char *shim)
{
    char target[PATH_MAX] = {0};
    if (!fits_in_preload(path->bytes) || !is_ours(path->bytes))
        return false;
    buffer_add(path, "/shim-");
    buffer_add_number(path, (int64_t)(text_hash(shim) >> 1));
    if (!make_writable(path) || !is_ours(path->bytes))
        return false;
    buffer_add_byte(path, '/');
    buffer_add(path, text_file_name(shim));
    if (path->overflowed || !fits_in_preload(path->bytes))
        return false;
    SYS(symlinkat, shim, AT_FDCWD, path->bytes);
    SYS(readlinkat, AT_FDCWD, path->bytes, target, sizeof target - 1);
    return text_equal(target, shim);
}

bool folder_link_shim(struct buffer *path, const char *shim)
{
    return (try_under_private(path, "XDG_STATE_HOME", STATE_UNDER_XDG, "") &&
            try_link(path, shim)) ||
           (try_under_private(path, "HOME", STATE_UNDER_HOME, "") && try_link(path, shim)) ||
           (try_shared_temporary(path, "") && try_link(path, shim));
}
