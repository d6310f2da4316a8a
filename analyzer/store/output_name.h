/* Expands the value of -o into the path, or two paths, that this process writes. */
#ifndef CUDAWHY_STORE_OUTPUT_NAME_H
#define CUDAWHY_STORE_OUTPUT_NAME_H

#include "ranks.h"

struct rank own_rank(void);

struct output_name {
    const char *path;
    /* If other ranks may write `path` too, a second path that only this rank writes; else NULL. */
    const char *rank_path;
};

/* Replaces %h, %p and %r. If `pattern` is a directory, chooses a file name in it. In either case,
 * creates any missing parent directories. */
struct output_name name_output(const char *pattern, struct rank rank, int64_t pid);

#endif
