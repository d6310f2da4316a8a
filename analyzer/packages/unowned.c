#include "packages/unowned.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "os/fs.h"

const char *owned_path(const struct file *file)
{
    return or_else(file->real, file->path);
}

void unowned_add(struct unowned *unowned, struct file *file)
{
    const char *path = owned_path(file);
    if (*path != '/' || !is_one_of(text_slice(path + 1, strcspn(path + 1, "/")),
                                   "usr opt lib lib32 lib64 bin sbin"))
        return;
    struct list *namesakes = table_get(&unowned->by_name, path_basename(path));
    if (!namesakes) {
        namesakes = arena_allocate(sizeof *namesakes);
        table_set(&unowned->by_name, path_basename(path), namesakes);
    }
    list_add(namesakes, file);
    list_add(&unowned->files, file);
    unowned->left++;
}

struct list unowned_at(const struct unowned *unowned, const char *listed_path)
{
    struct list files = {0};
    const struct list *namesakes = table_get(&unowned->by_name, path_basename(listed_path));
    if (!namesakes || *listed_path != '/')
        return files;
    /* A package may list /lib, where that has become a link to /usr/lib. */
    const char *dir = real_path(path_dirname(listed_path));
    EACH (struct file, file, *namesakes)
        if (!file->package && equal(path_dirname(owned_path(file)), dir))
            list_add(&files, file);
    return files;
}

void unowned_give(struct unowned *unowned, struct file *file, const struct package *owner)
{
    file->package = owner->name;
    file->package_version = owner->version;
    file->installer = owner->installer;
    file->package_root = owner->root;
    unowned->left--;
}
