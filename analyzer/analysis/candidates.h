/* What the disk has to offer for a library that could not be loaded. */
#ifndef CUDAWHY_ANALYSIS_CANDIDATES_H
#define CUDAWHY_ANALYSIS_CANDIDATES_H

#include "analysis/facts.h"

enum copy_kind {
    COPY_OUT_OF_REACH,
    COPY_BY_ANOTHER_NAME,
    COPY_OF_A_SIBLING, /* the rest of its package is there */
    COPY_OF_ANOTHER_MAJOR,
    COPY_NONE,
};

struct copy {
    enum copy_kind kind;
    const struct file *file;
};

/* The most telling kind of copy, and the best one of that kind. */
struct copy find_copy(const struct facts *facts, const struct failed_load *failed);

/* Each gives NULL if there is none. A damaged copy counts only if the search met it. */
const struct file *find_whole_copy(const struct facts *facts, const struct failed_load *failed);
const struct file *find_copy_by_another_name(const struct facts *facts,
                                             const struct failed_load *failed);
const struct file *find_damaged_copy(const struct facts *facts, const struct failed_load *failed);

struct lost_file {
    const struct package *package; /* NULL if no package lists the library */
    const char *path;
};

struct lost_file find_lost_file(const struct facts *facts, const struct failed_load *failed);

/* Whether one of NVIDIA's packages for this CUDA major would have to be installed for it. */
bool lacks_a_package(const struct facts *facts, const struct failed_load *failed, int cuda);

/* The other names that the requester needs: all that are not loaded yet, and those that lack a
 * package.
 */
struct list unloaded_neighbours(const struct facts *facts, const struct failed_load *failed);
struct list absent_neighbours(const struct facts *facts, const struct failed_load *failed);

/* The unsearched directories that hold `installed`, and its own CUDA's versions of the names in
 * `also`.
 */
struct list dirs_of_release(const struct facts *facts, const struct failed_load *failed,
                            struct list also, const struct file *installed);

/* Whether the requester would find this file if it asked for it by name. */
bool is_searched(const struct facts *facts, const struct failed_load *failed,
                 const struct file *file);

#endif
