/* Decides which of the packages that list a path installed the file that is there now. */
#ifndef CUDAWHY_PACKAGES_OWNER_RESOLVE_H
#define CUDAWHY_PACKAGES_OWNER_RESOLVE_H

#include "packages/file_manifest.h"

enum match { MATCH_NONE, MATCH_UNKNOWN, MATCH_SIZE, MATCH_HASH };

struct file_owner {
    struct installed *installed; /* the best match, however poor; NULL if none lists it */
    enum match match;
    LIST(struct installed) other_owners; /* those that list other contents for the path */
};

/* `path` is the file's path or its real path. */
struct file_owner resolve_owner(const struct file_manifest *manifest, const char *path,
                                const struct file *file);

#endif
