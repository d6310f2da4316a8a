/* Reads what /proc knows of the time before a late start. */
#ifndef CUDAWHY_SHIM_RT_PROC_FILES_H
#define CUDAWHY_SHIM_RT_PROC_FILES_H

#include "rt/nolibc.h"

/* In memory of its own. `bytes` is NULL if the file cannot be read. */
struct buffer proc_file_read(const char *path);
void proc_file_release(struct buffer *file);

struct mapped_file {
    const char *path; /* NULL if no file is known to lie there */
    bool is_deleted;
};

/* Looks an address up in the text of /proc/self/maps. The path is written to `path`. */
struct mapped_file mapped_file_at(const char *maps, uintptr_t address, struct buffer path);

#endif
