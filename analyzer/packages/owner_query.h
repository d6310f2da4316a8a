/* A set of files whose owners are looked up in dpkg's or rpm's file lists, all in one pass. */
#ifndef CUDAWHY_PACKAGES_OWNER_QUERY_H
#define CUDAWHY_PACKAGES_OWNER_QUERY_H

#include "base/table.h"
#include "trace/records.h"

/* A zeroed struct is ready. */
struct owner_query {
    LIST(struct file) files;
    TABLE(LIST(struct file)) by_name; /* by base name */
    size_t unresolved_count;
};

/* The path to look up. For a symlink that is its target, unless the link is dangling. */
const char *owner_query_path(const struct file *file);

/* Ignores a file outside the directories that system packages install into. */
void owner_query_add(struct owner_query *query, struct file *file);

/* The files at this path that have no owner yet. Symlinks in its directory are resolved. */
LIST(struct file) owner_query_match(const struct owner_query *query, const char *listed_path);

void owner_query_set_owner(struct owner_query *query, struct file *file,
                           const struct package *owner);

#endif
