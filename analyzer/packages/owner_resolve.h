/* Which of the packages that list a path wrote the file that is there now. */
#ifndef CUDAWHY_PACKAGES_OWNER_RESOLVE_H
#define CUDAWHY_PACKAGES_OWNER_RESOLVE_H

#include "packages/file_manifest.h"

enum match { MATCH_NONE, MATCH_UNKNOWN, MATCH_SIZE, MATCH_HASH };

struct writer {
    struct installed *installed; /* the likeliest, even if none matches; NULL if none lists it */
    enum match match;
    struct list other_owners; /* other installed packages, which list other bytes for it */
};

/* `path` is the file's path or its real path. */
struct writer find_writer(const struct file_manifest *manifest, const char *path,
                          const struct file *file);

#endif
