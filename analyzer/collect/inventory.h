/* The files relevant to a run: those that it loaded, and every other candidate for a name that it
 * requested. The rules replay the loader's search on these, so the candidates' dependencies are
 * included too. */
#ifndef CUDAWHY_COLLECT_INVENTORY_H
#define CUDAWHY_COLLECT_INVENTORY_H

#include "loader/search.h"
#include "packages/packages.h"

/* A zeroed struct is ready. */
struct inventory {
    struct host host;
    LIST(const char) working_dirs; /* for resolving a relative RPATH */
    /* Records for the trace, in the order found. */
    LIST(struct directory) dirs;
    LIST(struct file) files;
    LIST(struct cache_entry) cache_entries;
    LIST(struct dir_listing) listings; /* the directories to search */
    TABLE(struct directory) dirs_by_path;
    TABLE(struct file) files_by_path;
    TABLE(struct dir_listing) listings_by_path;
    TABLE(const char) files_by_inode; /* the first real path seen */
    TABLE(const char) searched_by_path;
    TABLE(const char) names, stems; /* the file names and library stems to look for */
    LIST(struct family) families;
    LIST(const char) name_list; /* the keys of `names` */
    size_t files_with_dependencies_added;
    LIST(const char) hwcaps_present;
    bool wants_every_dependency;
    struct packages packages;
};

/* Paths are absolute. A file that does not exist gives NULL. */
struct file *inventory_add_file(struct inventory *inventory, const char *path);
void inventory_add_dirs(struct inventory *inventory, LIST(const char) dirs);
/* For directories that the loader searches. Also adds their hwcaps subdirectories, and records the
 * directories that do not exist. */
void inventory_add_search_path(struct inventory *inventory, LIST(const char) dirs);

/* Makes the search look for files with exactly this name. */
void inventory_add_name(struct inventory *inventory, const char *name);
/* Makes the search look for any version of this library, and for the rest of its family. */
void inventory_add_any_version(struct inventory *inventory, const char *name);

/* Searches every directory and the loader's cache, repeating until no new file is found. */
void inventory_search(struct inventory *inventory);
/* Completes the host record. Call it after the last search. */
void inventory_finish(struct inventory *inventory);

#endif
