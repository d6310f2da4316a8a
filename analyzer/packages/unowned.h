/* Files that await an owner, to be matched against the system's package lists in one pass. */
#ifndef CUDAWHY_PACKAGES_UNOWNED_H
#define CUDAWHY_PACKAGES_UNOWNED_H

#include "base/table.h"
#include "trace/records.h"

/* A zeroed struct is ready. */
struct unowned {
    struct list files;
    struct table by_name; /* lists of files */
    size_t left;
};

/* A link's own package says nothing of the bytes, unless it leads nowhere. */
const char *owned_path(const struct file *file);

/* Passes over a file outside the directories that system packages install into. */
void unowned_add(struct unowned *unowned, struct file *file);

/* Those that are still unowned and lie at this path, however its directory is spelled. */
struct list unowned_at(const struct unowned *unowned, const char *listed_path);

void unowned_give(struct unowned *unowned, struct file *file, const struct package *owner);

#endif
