/* Small questions to the file system. Results live in the arena; failure gives NULL or nothing. */
#ifndef CUDAWHY_OS_FS_H
#define CUDAWHY_OS_FS_H

#include "base/list.h"

/* Regular and /proc files only, so that a FIFO cannot block us. `size` may be NULL. */
char *read_file(const char *path, size_t *size);
/* Without its newline. */
const char *first_line_of(const char *path);
const char *real_path(const char *path);
const char *link_target(const char *path);
bool exists(const char *path);
bool is_dir(const char *path);

/* Sorted, without "." and "..". */
struct list names_in(const char *dir);

/* Their paths, less hidden ones. */
struct list subdirs_of(const char *dir);

/* Only `pattern` holds wildcards; `directory` is taken as it is. Sorted. */
struct list paths_matching(const char *dir, const char *pattern);

/* Starts or ends a few seconds' limit, after which every listing is empty. Returns whether the
 * previous limit was reached. */
bool limit_listing_time(bool is_limited);

#endif
