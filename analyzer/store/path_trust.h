/* Checks paths that may lead through directories that other users can write, such as /tmp. All
 * paths must be absolute. */
#ifndef CUDAWHY_STORE_PATH_TRUST_H
#define CUDAWHY_STORE_PATH_TRUST_H

#include <stdbool.h>
#include <sys/types.h>

struct path_trust {
    const char *problem;    /* NULL if the path can be used */
    bool others_can_rename; /* it is safe now, but another user could replace a component later */
};

/* Rejects a path if a component lies in a world-writable directory and belongs to someone other
 * than this user, root or `also_trusted`. */
struct path_trust check_path_trust(const char *path, uid_t also_trusted);

/* The same for a directory that must belong to this user. With `may_create`, missing components
 * are created with mode 0700, but never below one that is rejected. */
struct path_trust check_own_dir_trust(const char *dir, bool may_create);

/* Whether it is a directory of this user's, and not a link to one. */
bool is_own_dir(const char *path);

/* Creates a directory of mode 0700 in a trusted parent, or gives that mode to an existing one of
 * this user's. Returns NULL, or why it cannot. */
const char *make_private_dir(const char *path);

#endif
