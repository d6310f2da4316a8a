/* The files that bear on a run: those it loaded, and every other candidate for a name it asked
 * for. The rules replay searches over this, so it also holds what the candidates need. */
#ifndef CUDAWHY_COLLECT_INVENTORY_H
#define CUDAWHY_COLLECT_INVENTORY_H

#include "loader/search.h"
#include "packages/packages.h"

/* A zeroed struct is ready. */
struct inventory {
    struct host host;
    struct list working_dirs;               /* what a relative RPATH may have meant */
    struct list dirs, files, cache_entries; /* records, in the order found */
    struct list places;                     /* real directories to look in */
    struct table dirs_by_path, files_by_path, places_by_path, files_by_inode, searched_by_path;
    struct table names, stems; /* what to look for there */
    struct list families, name_list;
    size_t files_followed;
    struct list hwcaps_present;
    bool wants_every_dependency;
    struct packages packages;
};

/* Paths are absolute. A file that does not exist gives NULL. */
struct file *inventory_add_file(struct inventory *inventory, const char *path);
void inventory_add_places(struct inventory *inventory, struct list dirs);
/* For directories that the loader searches: with their hwcaps, and a record of those that are
 * absent.
 */
void inventory_add_search_path(struct inventory *inventory, struct list dirs);

/* Look for files of exactly this name. */
void inventory_add_name(struct inventory *inventory, const char *name);
/* Look for this library in any version, and for the rest of its family. */
void inventory_want(struct inventory *inventory, const char *name);

/* Looks in every place and in the loader's cache, until nothing new turns up. */
void inventory_search(struct inventory *inventory);
/* After the last search. */
void inventory_finish(struct inventory *inventory);

#endif
