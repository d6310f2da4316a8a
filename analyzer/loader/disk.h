/* The files and directories that the collector examined. Look-ups never touch the real file system.
 */
#ifndef CUDAWHY_LOADER_DISK_H
#define CUDAWHY_LOADER_DISK_H

#include "base/table.h"
#include "trace/records.h"

struct disk {
    const struct host *host;
    TABLE(struct directory) dirs;                 /* by path */
    TABLE(struct file) files;                     /* by path */
    TABLE(const char) cache;                      /* ld.so.cache: paths, by library name */
    TABLE(struct missing_symbol) missing_symbols; /* by missing_symbol_key */
};

/* The file's soname, or its file name if it has none. */
const char *soname_of(const struct file *file);

/* A key that is equal for all symbolic and hard links to one file. */
const char *identity_of_file(const struct file *file);
bool is_same_file(const struct file *a, const struct file *b);

/* The directory with its symbolic links resolved; the path itself if the collector did not record
 * it. */
const char *disk_real_dir(const struct disk *disk, const char *path);
/* True only if the collector found that the directory does not exist. */
bool disk_lacks_dir(const struct disk *disk, const char *path);
/* NULL if the collector saw no such file. */
struct file *disk_file(const struct disk *disk, const char *path);

const char *missing_symbol_key(const char *dependent, const char *library);
/* An import of the dependent that the library does not define. NULL if there is none, or the two
 * were not compared. */
const struct missing_symbol *disk_missing_symbol(const struct disk *disk,
                                                 const struct file *dependent,
                                                 const struct file *library);

#endif
