/* glibc's search for one library, over collected facts. */
#ifndef CUDAWHY_LOADER_SEARCH_H
#define CUDAWHY_LOADER_SEARCH_H

#include "loader/disk.h"

/* What a process's searches depend on. */
struct search {
    const struct disk *disk;
    const struct file *program; /* may be NULL */
    const char *library_path;   /* as the process started with it */
    struct list preloads;       /* the entries of LD_PRELOAD, less the shim */
    const char *cwd;
};

struct list preloads_in(const char *variable);

/* Replaces $ORIGIN, $LIB and $PLATFORM, where `owner` and the host say what they are. */
const char *expand_tokens(const struct search *search, const struct file *owner, const char *text);

/* Absolute directories, one for each entry. */
struct list library_path_dirs(const struct search *search);
struct list baked_in_dirs(const struct search *search, const struct file *owner,
                          const char *rpath_or_runpath);

/* A loaded file. DT_RPATH is inherited along needed_by, which dlopen does not continue. */
struct requester {
    const struct file *file;
    const struct requester *needed_by;
};

enum search_entry_kind { BY_PATH, BY_RPATH, BY_LIBRARY_PATH, BY_RUNPATH, BY_CACHE, BY_SYSTEM_DIR };

struct search_entry {
    enum search_entry_kind kind;
    const char *dir;          /* NULL for the cache and for a path */
    const struct file *owner; /* of the RPATH or RUNPATH */
};

/* Where the loader looks for this requester, in order. A NULL requester stands for the program. */
struct list search_entries(const struct search *search, const struct requester *requester);

/* Whether this real directory is one of them. */
bool search_includes(const struct search *search, const struct requester *requester,
                     const char *dir);

struct found {
    const struct file *file; /* NULL if the search fails; it may be one that cannot be loaded */
    struct search_entry place;
};

struct found search_find(const struct search *search, const struct requester *requester,
                         const char *name);

/* Every file of that name on the way, in order, were the search never to stop. */
struct list search_candidates(const struct search *search, const struct requester *requester,
                              const char *name);

/* "RUNPATH of libcudnn.so.9", "LD_LIBRARY_PATH" */
const char *describe_search_entry(struct search_entry place);

#endif
