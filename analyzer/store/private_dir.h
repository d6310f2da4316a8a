/* Follows paths that may lead through directories which other users can write, such as /tmp. */
#ifndef CUDAWHY_STORE_PRIVATE_DIR_H
#define CUDAWHY_STORE_PRIVATE_DIR_H

#include <stdbool.h>
#include <sys/types.h>

struct path_trust {
    const char *problem; /* NULL if the path can be used */
    bool is_exposed;     /* nothing was planted, but another user could still rename a step */
};

/* A step counts as planted if anyone may write its directory, and it belongs to neither this user,
 * root nor `also_trusted`. Paths are absolute. */
struct path_trust check_path_trust(const char *path, uid_t also_trusted);

/* The same for a directory that must be this user's. Missing steps are made with mode 0700, and
 * never behind a planted one. */
struct path_trust check_own_dir_trust(const char *dir, bool may_create);

/* Whether it is a directory of this user's, and not a link to one. */
bool is_own_dir(const char *path);

/* Makes such a directory inside one that is trusted, or closes it to others. NULL, or why not. */
const char *make_private_dir(const char *path);

#endif
