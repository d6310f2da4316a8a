/* Chooses and creates the folder that this process records in, and the shim's own. */
#ifndef CUDAWHY_SHIM_RECORD_EVENT_DIR_H
#define CUDAWHY_SHIM_RECORD_EVENT_DIR_H

#include "rt/nolibc.h"

/* Writes the folder's absolute path into an empty buffer. False if there is none to write in.
 * A folder that the parent lent, if any, outranks the environment's. */
bool folder_prepare(struct buffer *path, const char *lent);

static inline bool fits_in_preload(const char *path)
{
    return *path == '/' && !text_contains(path, ":") && !text_contains(path, " ");
}

/* Makes a link to the shim in a state folder, at a path that fits. It stays, for descendants that
 * outlive this process. False if there is no place for one. */
bool folder_link_shim(struct buffer *path, const char *shim);

#endif
