#include "packages/file_manifest.h"

#include <string.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/libraries.h"
#include "os/fs.h"

enum { MAX_LOST_FILES = 16 };

static const char *name_key(const char *root, const char *name)
{
    return format("%s/%s", root, name);
}

static bool is_later(const struct installed *a, const struct installed *b)
{
    /* Container image builders give every file the same mtime. */
    return a->installed_at == b->installed_at
               ? strverscmp(a->package.version, b->package.version) > 0
               : a->installed_at > b->installed_at;
}

struct installed *manifest_add_package(struct file_manifest *manifest, struct package package,
                                       const char *source, const char *record)
{
    struct stat status;
    if (!*package.name || !*package.version || !exists(record) || stat(record, &status) != 0)
        return NULL;
    uint64_t time = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    struct installed *installed =
        NEW(struct installed, .package = package, .source = source, .installed_at = (int64_t)time);
    list_add(&manifest->installed, installed);
    table_set(&manifest->by_source, source, installed);
    const char *key = name_key(package.root, package.name);
    const struct installed *other = table_get(&manifest->newest_by_name, key);
    if (!other || is_later(installed, other))
        table_set(&manifest->newest_by_name, key, installed);
    return installed;
}

/* A wheel's data files are above its root, as in "../../libmkl.so". The root has no symlinks in it,
 * so ".." can be resolved lexically. */
static const char *path_under(const char *root, const char *path)
{
    for (; starts_with(path, "../"); path += strlen("../"))
        root = root[1] ? path_dirname(root) : root;
    return path_join(root, path);
}

struct manifest_entry *manifest_add_file(struct file_manifest *manifest, struct installed *owner,
                                         const char *path)
{
    path = path_under(owner->package.root, path);
    LIST(struct manifest_entry) *on_path = table_get(&manifest->by_path, path);
    if (!on_path) {
        on_path = arena_allocate(sizeof *on_path);
        table_set(&manifest->by_path, path, on_path);
    }
    struct manifest_entry *entry = list_last(on_path);
    if (entry && entry->owner == owner)
        return entry;
    entry = NEW(struct manifest_entry, .owner = owner, .size = -1);
    list_add(on_path, entry);
    if (is_library_path(path))
        list_add(&owner->libraries, path);
    return entry;
}

LIST(struct manifest_entry) manifest_entries_for(const struct file_manifest *manifest,
                                                 const char *path)
{
    const LIST(struct manifest_entry) *on_path = table_get(&manifest->by_path, path);
    return on_path ? *on_path : EMPTY_LIST;
}

struct installed *manifest_newest_package(const struct file_manifest *manifest, const char *root,
                                          const char *name)
{
    return table_get(&manifest->newest_by_name, name_key(root, name));
}

bool is_superseded(const struct file_manifest *manifest, const struct installed *installed)
{
    return manifest_newest_package(manifest, installed->package.root, installed->package.name) !=
           installed;
}

bool is_library_path(const char *path)
{
    const char *version = library_suffix(path);
    return ends_with(path, ".so") || (*version && !version[strspn(version, "0123456789.")]);
}

LIST(const char) missing_files_among(LIST(const char) libraries)
{
    LIST(const char) lost = {0};
    EACH (const char, library, libraries)
        if (lost.count < MAX_LOST_FILES && !exists(library))
            list_add(&lost, library);
    return lost;
}
