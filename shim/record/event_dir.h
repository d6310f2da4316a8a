/* Chooses and creates the directory for this process's event file, and the directory for a link to
 * the shim. */
#ifndef CUDAWHY_SHIM_RECORD_EVENT_DIR_H
#define CUDAWHY_SHIM_RECORD_EVENT_DIR_H

#include "rt/nolibc.h"

/* Stores the directory's absolute path in an empty buffer. Returns false if no directory can be
 * written. `injected_dir` is the directory that the parent injected, or NULL; it takes precedence
 * over CUDAWHY_DIR. */
bool event_dir_prepare(struct buffer *path, const char *injected_dir);

/* Whether the path is absolute and free of the characters that separate items in LD_PRELOAD. */
static inline bool is_valid_preload_path(const char *path)
{
    return *path == '/' && !text_contains(path, ":") && !text_contains(path, " ");
}

/* Makes a symbolic link to the shim in the state directory, at a path that LD_PRELOAD can hold, and
 * stores that path. The link is never removed, since descendants may outlive this process. Returns
 * false if it cannot be made. */
bool event_dir_link_shim(struct buffer *path, const char *shim);

#endif
