#include "collect/inventory.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "collect/cpu_builds.h"
#include "collect/versions.h"
#include "elf/elf_file.h"
#include "elf/elf_symbols.h"
#include "events.h"
#include "host/loader_cache.h"
#include "loader/search.h"
#include "nvidia/libraries.h"
#include "os/fs.h"
#include "os/mounts.h"
#include "packages/packages.h"

enum { MAX_UNREADABLE_NAMED = 3, MAX_SEARCH_DIRS = 20000 };

struct dir_listing {
    const char *dir;
    LIST(const char) libraries;
    bool is_listed, is_unreadable;
};

static const char *resolve_dir(struct inventory *inventory, const char *path)
{
    struct directory *dir = table_get(&inventory->dirs_by_path, path);
    if (!dir) {
        dir = NEW(struct directory, path, is_dir(path) ? real_path(path) : NULL);
        table_set(&inventory->dirs_by_path, path, dir);
        if (!equal(dir->path, dir->real))
            list_add(&inventory->dirs, dir);
    }
    return dir->real;
}

static void add_search_dir(struct inventory *inventory, const char *path)
{
    const char *real = resolve_dir(inventory, path);
    if (!real || table_get(&inventory->listings_by_path, real))
        return;
    const struct dir_listing *listing = NEW(struct dir_listing, .dir = real);
    table_set(&inventory->listings_by_path, real, listing);
    list_add(&inventory->listings, listing);
}

void inventory_add_dirs(struct inventory *inventory, LIST(const char) dirs)
{
    EACH (const char, dir, dirs)
        if (inventory->listings.count < MAX_SEARCH_DIRS && is_dir(dir))
            add_search_dir(inventory, dir);
}

void inventory_add_search_path(struct inventory *inventory, LIST(const char) dirs)
{
    EACH (const char, dir, dirs) {
        if (table_get(&inventory->searched_by_path, dir))
            continue;
        table_set(&inventory->searched_by_path, dir, dir);
        add_search_dir(inventory, dir);
        if (!resolve_dir(inventory, dir))
            continue;
        EACH (const char, subdir, inventory->host.hwcaps) {
            const char *path = path_join(resolve_dir(inventory, dir), subdir);
            if (is_dir(path)) {
                add_search_dir(inventory, path);
                list_add_once(&inventory->hwcaps_present, subdir);
            }
        }
    }
}

/* The loader identifies a file by its inode, and installers make hard links. */
static void record_hard_link(struct inventory *inventory, struct file *file, int descriptor)
{
    struct stat status;
    if (!file->real || fstat(descriptor, &status) != 0 || status.st_nlink < 2)
        return;
    const char *key = format("%lx %lx", status.st_dev, status.st_ino);
    const char *first = table_get(&inventory->files_by_inode, key);
    if (!first)
        table_set(&inventory->files_by_inode, key, file->real);
    else if (!equal(first, file->real))
        file->same_as = first;
}

static struct file *read_file_once(struct inventory *inventory, const char *path)
{
    struct stat status;
    const char *dir = resolve_dir(inventory, path_dirname(path));
    if (!dir)
        return NULL;
    path = path_join(dir, path_basename(path));
    struct file *file = table_get(&inventory->files_by_path, path);
    if (file || !is_safe_to_access(path) || lstat(path, &status) != 0)
        return file;
    file = NEW(struct file, .path = path);
    table_set(&inventory->files_by_path, path, file);
    list_add(&inventory->files, file);
    struct elf_file elf = elf_file_open(file);
    record_hard_link(inventory, file, elf.descriptor);
    struct elf_symbols *symbols = elf_symbols_of(&elf);
    if (symbols && !library_is_glibcs(path) && !equal(file->soname, SHIM_NAME)) {
        file->wraps_dlopen = elf_symbols_define(symbols, "dlopen", NULL);
        file->wraps_dlsym = elf_symbols_define(symbols, "dlsym", NULL);
    }
    find_package(&inventory->packages, file);
    read_version(file, &elf);
    file->cpu_build = cpu_build_of(file, &elf);
    elf_file_close(&elf);
    return file;
}

struct file *inventory_add_file(struct inventory *inventory, const char *path)
{
    struct file *file = table_get(&inventory->files_by_path, path);
    if (!file && (file = read_file_once(inventory, path)))
        table_set(&inventory->files_by_path, path, file);
    return file;
}

void inventory_add_name(struct inventory *inventory, const char *name)
{
    if (!table_get(&inventory->names, path_basename(name)))
        list_add(&inventory->name_list, path_basename(name));
    table_set(&inventory->names, path_basename(name), name);
}

void inventory_add_any_version(struct inventory *inventory, const char *name)
{
    inventory_add_name(inventory, name);
    table_set(&inventory->stems, library_stem(name), name);
    list_add_once(&inventory->families, family_of(name));
}

static bool is_wanted(const struct inventory *inventory, const char *name)
{
    return table_get(&inventory->names, name) || table_get(&inventory->stems, library_stem(name)) ||
           list_has(inventory->families, family_of(name));
}

static void add_dependencies(struct inventory *inventory, const struct file *file)
{
    struct search search = {.disk = &(struct disk){.host = &inventory->host}};
    const char *rpath = or_else(file->runpath, file->rpath);
    EACH (const char, needed, file->needed) {
        needed = expand_tokens(&search, file, needed);
        if (*needed == '/')
            inventory_add_file(inventory, path_join(NULL, needed));
        else if (inventory->wants_every_dependency)
            inventory_add_any_version(inventory, needed);
        else
            inventory_add_name(inventory, needed);
    }
    EACH (const char, cwd, inventory->working_dirs) {
        search.cwd = cwd;
        inventory_add_search_path(inventory, rpath_dirs(&search, file, rpath));
    }
    if (family_of(file->path)) {
        add_search_dir(inventory, path_dirname(file->path));
        add_search_dir(inventory, path_dirname(or_else(file->real, file->path)));
    }
}

static bool looks_like_a_library(const char *name)
{
    return contains(name, ".so") && (ends_with(name, ".so") || library_major(name) >= 0);
}

static void search_dir(struct inventory *inventory, struct dir_listing *listing)
{
    LIST(const char) names = listing->is_listed ? EMPTY_LIST : names_in(listing->dir);
    if (!listing->is_listed && !names.count)
        listing->is_unreadable = is_safe_to_access(listing->dir) && access(listing->dir, R_OK) != 0;
    listing->is_listed = true;
    EACH (const char, name, names)
        if (looks_like_a_library(name) || table_get(&inventory->names, name))
            list_add(&listing->libraries, name);
    /* The loader can open a file by name in a directory that cannot be listed, so try each name. */
    LIST(const char) candidates =
        listing->is_unreadable ? inventory->name_list : listing->libraries;
    EACH (const char, name, candidates)
        if (is_wanted(inventory, name))
            inventory_add_file(inventory, path_join(listing->dir, name));
}

void inventory_search(struct inventory *inventory)
{
    size_t size = 0;
    const char *bytes = read_file("/etc/ld.so.cache", &size);
    LIST(struct cache_entry) cache =
        loader_cache_parse(or_else(bytes, ""), size, inventory->host.hwcaps);
    do {
        for (; inventory->files_with_dependencies_added < inventory->files.count;
             inventory->files_with_dependencies_added++)
            add_dependencies(inventory,
                             inventory->files.items[inventory->files_with_dependencies_added]);
        EACH (struct dir_listing, listing, inventory->listings)
            search_dir(inventory, listing);
        inventory->cache_entries.count = 0;
        EACH (const struct cache_entry, entry, cache) {
            if (*entry->path == '/' && is_wanted(inventory, entry->name)) {
                list_add(&inventory->cache_entries, entry);
                inventory_add_file(inventory, entry->path);
            }
        }
    } while (inventory->files_with_dependencies_added < inventory->files.count);
}

void inventory_finish(struct inventory *inventory)
{
    struct host *host = &inventory->host;
    LIST(const char) hwcaps = {0};
    size_t unreadable = 0;
    EACH (const char, subdir, host->hwcaps)
        list_add(&hwcaps, list_has(inventory->hwcaps_present, subdir) ? subdir : NULL);
    host->hwcaps = hwcaps;
    host->dirs_searched = (int64_t)inventory->listings.count;
    EACH (const struct dir_listing, listing, inventory->listings)
        if (listing->is_unreadable && unreadable++ < MAX_UNREADABLE_NAMED)
            list_add(&host->search_limits_hit, format("%s cannot be read", listing->dir));
    if (inventory->listings.count >= MAX_SEARCH_DIRS)
        list_add(&host->search_limits_hit, "there were too many directories to search");
}
