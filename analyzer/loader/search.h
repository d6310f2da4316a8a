/* glibc's search for a library, replayed over collected facts. */
#ifndef CUDAWHY_LOADER_SEARCH_H
#define CUDAWHY_LOADER_SEARCH_H

#include "base/table.h"
#include "trace/records.h"

/* The part of the file system that the collector looked at. */
struct disk {
    struct table folders; /* by path */
    struct table files;   /* by path */
    struct table cache;   /* a path by name, as ld.so.cache has it */
    struct list system_folders;
};

/* The name that a library goes by: its soname, or else its file name. */
const char *soname_of(const struct file *file);

/* The folder with its links resolved, where that is known. */
const char *disk_real_folder(const struct disk *disk, const char *path);
bool disk_lacks_folder(const struct disk *disk, const char *path);
/* NULL if the collector saw no such file. */
struct file *disk_file(const struct disk *disk, const char *path);

/* The absolute folders in RPATH, RUNPATH or LD_LIBRARY_PATH; `owner` gives $ORIGIN. */
struct list search_path_folders(const char *search_path, const struct file *owner, const char *cwd);

/* What a process's searches depend on. */
struct search {
    const struct disk *disk;
    const struct file *program; /* may be NULL */
    const char *library_path;   /* as the process started with it */
    const char *cwd;
};

/* A loaded file. DT_RPATH is inherited along needed_by, which dlopen does not continue. */
struct asker {
    const struct file *file;
    const struct asker *needed_by;
};

enum place_kind { BY_PATH, BY_RPATH, BY_LIBRARY_PATH, BY_RUNPATH, BY_CACHE, BY_SYSTEM_FOLDER };

struct place {
    enum place_kind kind;
    const char *folder; /* NULL for the cache */
};

/* Where the loader looks for this asker, in order. A NULL asker stands for the program. */
struct list search_places(const struct search *search, const struct asker *asker);

/* Whether this real folder is one of them. */
bool search_includes(const struct search *search, const struct asker *asker, const char *folder);

struct found {
    const struct file *file; /* NULL if the search fails; it may be one that cannot be loaded */
    enum place_kind by;
};

struct found search_find(const struct search *search, const struct asker *asker, const char *name);

/* The libraries in a process, as a replay builds them up. */
struct loaded {
    struct list askers;
    struct table by_name; /* each answers to its soname and to the names it was asked for by */
};

void loaded_add(struct loaded *loaded, const struct asker *asker, const char *name);

struct replay {
    const struct asker *library; /* NULL on failure */
    const char *failed_name;     /* the name asked for, or a dependency's */
    const struct asker *failed_asker;
    const struct file *unusable; /* what the failed search stopped at, if anything */
};

/* Replays one dlopen, dependencies included. Only success changes `loaded`. */
struct replay search_replay(const struct search *search, struct loaded *loaded,
                            const struct asker *asker, const char *name);

/* The name or path that a dlerror text starts with, in any language; NULL if there is none. */
const char *load_error_subject(const char *error);

#endif
