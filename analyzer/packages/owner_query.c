#include "packages/owner_query.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "os/fs.h"

const char *owner_query_path(const struct file *file)
{
    return or_else(file->real, file->path);
}

void owner_query_add(struct owner_query *query, struct file *file)
{
    const char *path = owner_query_path(file);
    if (*path != '/' || !is_one_of(text_slice(path + 1, strcspn(path + 1, "/")),
                                   "usr opt lib lib32 lib64 bin sbin"))
        return;
    LIST(struct file) *same_name = table_get(&query->by_name, path_basename(path));
    if (!same_name) {
        same_name = arena_allocate(sizeof *same_name);
        table_set(&query->by_name, path_basename(path), same_name);
    }
    list_add(same_name, file);
    list_add(&query->files, file);
    query->unresolved_count++;
}

LIST(struct file) owner_query_match(const struct owner_query *query, const char *listed_path)
{
    LIST(struct file) files = {0};
    const LIST(struct file) *same_name = table_get(&query->by_name, path_basename(listed_path));
    if (!same_name || *listed_path != '/')
        return files;
    /* A package may list a file in /lib on a system where that is a symlink to /usr/lib. */
    const char *dir = real_path(path_dirname(listed_path));
    EACH (struct file, file, *same_name)
        if (!file->package && equal(path_dirname(owner_query_path(file)), dir))
            list_add(&files, file);
    return files;
}

void owner_query_set_owner(struct owner_query *query, struct file *file,
                           const struct package *owner)
{
    file->package = owner->name;
    file->package_version = owner->version;
    file->installer = owner->installer;
    file->package_root = owner->root;
    query->unresolved_count--;
}
