/* The part of the file system that the collector looked at. */
#ifndef CUDAWHY_LOADER_DISK_H
#define CUDAWHY_LOADER_DISK_H

#include "base/table.h"
#include "trace/records.h"

struct disk {
    const struct host *host;
    struct table dirs;  /* by path */
    struct table files; /* by path */
    struct table cache; /* a path by name, as ld.so.cache has it */
    struct table gaps;  /* by missing_symbol_key */
};

/* The name that a library goes by: its soname, or else its file name. */
const char *soname_of(const struct file *file);

/* Equal for all the names of one file. */
const char *identity_of_file(const struct file *file);
bool is_same_file(const struct file *a, const struct file *b);

/* The directory with its links resolved, where that is known. */
const char *disk_real_dir(const struct disk *disk, const char *path);
bool disk_lacks_dir(const struct disk *disk, const char *path);
/* NULL if the collector saw no such file. */
struct file *disk_file(const struct disk *disk, const char *path);

const char *missing_symbol_key(const char *dependent, const char *library);
/* NULL if the library has all that the dependent imports from it, or if that is not known. */
const struct missing_symbol *disk_missing_symbol(const struct disk *disk,
                                                 const struct file *dependent,
                                                 const struct file *library);

#endif
