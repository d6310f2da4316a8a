#include "exec/program_path.h"

#include <fcntl.h>
#include <unistd.h>

bool is_executable(const char *path)
{
    return SYS(faccessat, AT_FDCWD, path, X_OK) == 0;
}

const char *find_on_path(const char *name, struct buffer *path)
{
    if (text_basename(name) != name)
        return name;
    const char *dirs = env_get("PATH");
    for (const char *byte = dirs ? dirs : "/bin:/usr/bin";; byte++) {
        *path = (struct buffer){.bytes = path->bytes, .capacity = path->capacity};
        while (*byte && *byte != ':')
            buffer_add_byte(path, *byte++);
        buffer_add(path, path->length ? "/" : "./");
        buffer_add(path, name);
        /* Rule out a directory: only a directory can be accessed with a trailing slash. */
        buffer_add_byte(path, '/');
        if (!path->overflowed && !is_executable(path->bytes)) {
            path->bytes[path->length - 1] = '\0';
            if (is_executable(path->bytes))
                return path->bytes;
        }
        if (!*byte)
            return NULL;
    }
}

/* Prefers the target of the /proc/self/fd link. A memfd has no such path, so the link itself is
 * used. */
const char *find_by_descriptor(int descriptor, const char *name, struct buffer *path)
{
    char link[32];
    struct buffer text = BUFFER_OVER(link);
    buffer_add(&text, "/proc/self/fd/");
    buffer_add_number(&text, descriptor);
    long length = SYS(readlinkat, AT_FDCWD, link, path->bytes, path->capacity - 1);
    path->length = length > 0 ? (size_t)length : 0;
    path->bytes[path->length] = '\0';
    if (!is_executable(path->bytes)) {
        path->length = 0;
        buffer_add(path, link);
    }
    buffer_add(path, *name ? "/" : "");
    buffer_add(path, name);
    return path->bytes;
}

/* glibc's private layout of a spawn file action. These two kinds were added in 2.29. */
struct file_action {
    enum { ACTION_CHDIR = 3, ACTION_FCHDIR = 4 } kind;
    union {
        const char *path;
        int descriptor;
        char largest[24];
    };
};

const char *find_after_file_actions(const posix_spawn_file_actions_t *actions, const char *name,
                                    struct buffer *path)
{
    for (int i = 0; actions && *name != '/' && i < actions->__used; i++) {
        const struct file_action *action = (const struct file_action *)actions->__actions + i;
        if (action->kind == ACTION_FCHDIR || (action->kind == ACTION_CHDIR && *action->path == '/'))
            path->length = 0;
        if (action->kind == ACTION_FCHDIR)
            find_by_descriptor(action->descriptor, "", path);
        if (action->kind == ACTION_CHDIR)
            buffer_add(path, action->path);
        if (action->kind == ACTION_FCHDIR || action->kind == ACTION_CHDIR)
            buffer_add_byte(path, '/');
    }
    if (!path->length)
        return name;
    buffer_add(path, name);
    return path->bytes;
}
