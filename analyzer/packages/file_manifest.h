/* The wheels and conda packages that have been read, and the libraries that each lists. */
#ifndef CUDAWHY_PACKAGES_FILE_MANIFEST_H
#define CUDAWHY_PACKAGES_FILE_MANIFEST_H

#include "base/table.h"
#include "trace/records.h"

struct installed {
    struct package package; /* its record for the trace, filled in only if it goes there */
    const char *source;     /* its dist-info directory, or its file in conda-meta */
    const char *conda_json;
    struct optional cuda_major; /* a conda package's, once asked for */
    int64_t installed_at;
    struct list libraries;    /* absolute paths */
    struct list requirements; /* a wheel's, once `has_requirements` */
    bool has_requirements;
    bool is_described;
};

/* What one package's record says of one path. */
struct manifest_entry {
    struct installed *owner;
    const char *conda_entry; /* JSON that is yet to be read into the fields below */
    int64_t size;            /* -1 if the record does not say */
    const char *sha256;      /* as the record spells it */
    bool is_link;
    bool is_rewritten; /* conda put its prefix into it, which can change the size of a script */
};

/* A zeroed struct is ready. */
struct file_manifest {
    struct list installed;
    struct table by_source, newest_by_name;
    struct table by_path; /* lists of claims */
};

/* Dates it by the file `record`, and gives NULL if that is gone. */
struct installed *manifest_add_package(struct file_manifest *manifest, struct package package,
                                       const char *source, const char *record);

/* `path` is as the record has it: most often relative to the package's root. */
struct manifest_entry *manifest_add_file(struct file_manifest *manifest, struct installed *owner,
                                         const char *path);
struct list manifest_entries_for(const struct file_manifest *manifest, const char *path);

/* An interrupted upgrade leaves the records of two versions. This is the later one. */
struct installed *manifest_newest_package(const struct file_manifest *manifest, const char *root,
                                          const char *name);
bool is_superseded(const struct file_manifest *manifest, const struct installed *installed);

/* Whether it ends in ".so" and perhaps a version. */
bool is_library_path(const char *path);

/* Lists a bounded number of `libraries` that do not exist. */
struct list lost_among(struct list libraries);

#endif
