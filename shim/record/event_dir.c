#include "record/event_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "events.h"

/* Like mkdir -p. Returns whether the directory now exists and can be written. */
static bool ensure_writable_dir(struct buffer *path)
{
    if (path->overflowed)
        return false;
    long result = SYS(faccessat, AT_FDCWD, path->bytes, W_OK | X_OK);
    if (result != -ENOENT)
        return result == 0;
    for (size_t end = 1; end <= path->length; end++) {
        char saved = path->bytes[end];
        if (saved != '/' && saved != '\0')
            continue;
        path->bytes[end] = '\0';
        result = SYS(mkdirat, AT_FDCWD, path->bytes, 0700);
        path->bytes[end] = saved;
    }
    return result == 0 || result == -EEXIST;
}

/* Rewrites a relative CUDAWHY_DIR in `environ`. Otherwise each child with another working directory
 * would create its own event directory. */
static const char *make_variable_absolute(const char *relative)
{
    LARGE_TABLE static char entry[PATH_MAX];
    struct buffer text = BUFFER_OVER(entry);
    buffer_add(&text, EVENTS_DIR_VARIABLE "=");
    char *value = entry + text.length;
    if (!buffer_add_absolute(&text, relative))
        return NULL;
    *env_find_entry(environ, EVENTS_DIR_VARIABLE) = entry;
    return value;
}

static bool try_under(struct buffer *path, const char *parent, const char *rest)
{
    if (!parent || *parent != '/')
        return false;
    *path = (struct buffer){.bytes = path->bytes, .capacity = path->capacity};
    buffer_add(path, parent);
    buffer_add(path, rest);
    return ensure_writable_dir(path);
}

/* Any user can create this name in /tmp, so it is used only if it is a real directory that we own
 * and that nobody else can access. */
static bool try_under_tmp(struct buffer *path, const char *rest)
{
    char name[64];
    struct buffer state = BUFFER_OVER(name);
    long user = SYS(geteuid);
    buffer_add(&state, STATE_DIR_TMP_PREFIX);
    buffer_add_number(&state, user);
    SYS(mkdirat, AT_FDCWD, name, 0700);
    struct stat status = {0};
    if (SYS(newfstatat, AT_FDCWD, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISDIR(status.st_mode) || status.st_uid != user || (status.st_mode & 077))
        return false;
    return try_under(path, name, rest);
}

static bool is_owned_by_user(const char *dir)
{
    struct stat status = {0};
    return SYS(newfstatat, AT_FDCWD, dir, &status, 0) == 0 && status.st_uid == SYS(geteuid);
}

/* Whether the path, or the target of a link there, belongs to a user other than us or root, or has
 * a forbidden mode bit. A path that does not exist is trusted, since we will create it. */
static bool is_untrusted(const char *path, mode_t forbidden_mode)
{
    struct stat status = {0};
    long user = SYS(geteuid);
    if (SYS(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (S_ISLNK(status.st_mode) && (!status.st_uid || status.st_uid == user))
        SYS(newfstatat, AT_FDCWD, path, &status, 0);
    return (status.st_uid && status.st_uid != user) || (status.st_mode & forbidden_mode);
}

/* Uses a directory under the one that `variable` names, unless that one is world-writable
 * (HOME=/tmp) or belongs to another user. Someone else could create any name in it. */
static bool try_under_trusted(struct buffer *path, const char *variable, const char *state,
                              const char *rest)
{
    const char *parent = env_get(variable);
    if (!parent || *parent != '/' || is_untrusted(parent, S_IWOTH))
        return false;
    *path = (struct buffer){.bytes = path->bytes, .capacity = path->capacity};
    buffer_add(path, parent);
    buffer_add(path, state);
    if (is_untrusted(path->bytes, 0))
        return false;
    buffer_add(path, rest);
    return ensure_writable_dir(path);
}

bool event_dir_prepare(struct buffer *path, const char *injected_dir)
{
    if (injected_dir)
        return try_under(path, injected_dir, "");
    const char *chosen = env_get(EVENTS_DIR_VARIABLE);
    if (chosen && *chosen)
        return try_under(path, *chosen == '/' ? chosen : make_variable_absolute(chosen), "");
    return try_under_trusted(path, "XDG_STATE_HOME", STATE_DIR_IN_XDG, DEFAULT_EVENTS_SUBDIR) ||
           try_under_trusted(path, "HOME", STATE_DIR_IN_HOME, DEFAULT_EVENTS_SUBDIR) ||
           try_under_tmp(path, DEFAULT_EVENTS_SUBDIR);
}

/* The link's directories must be ours, since anyone who can change the link controls what our
 * children preload. */
static bool try_link(struct buffer *path, const char *shim)
{
    char target[PATH_MAX] = {0};
    if (!is_valid_preload_path(path->bytes) || !is_owned_by_user(path->bytes))
        return false;
    buffer_add(path, "/shim-");
    buffer_add_number(path, (int64_t)(text_hash(shim) >> 1));
    if (!ensure_writable_dir(path) || !is_owned_by_user(path->bytes))
        return false;
    buffer_add_byte(path, '/');
    buffer_add(path, text_basename(shim));
    if (path->overflowed || !is_valid_preload_path(path->bytes))
        return false;
    SYS(symlinkat, shim, AT_FDCWD, path->bytes);
    SYS(readlinkat, AT_FDCWD, path->bytes, target, sizeof target - 1);
    return text_equal(target, shim);
}

bool event_dir_link_shim(struct buffer *path, const char *shim)
{
    return (try_under_trusted(path, "XDG_STATE_HOME", STATE_DIR_IN_XDG, "") &&
            try_link(path, shim)) ||
           (try_under_trusted(path, "HOME", STATE_DIR_IN_HOME, "") && try_link(path, shim)) ||
           (try_under_tmp(path, "") && try_link(path, shim));
}
