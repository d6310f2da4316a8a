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
struct copy find_copy(const struct inquiry *inquiry, const struct need *need);

/* Each gives NULL if there is none. A damaged copy counts only if the search met it. */
const struct file *find_whole_copy(const struct inquiry *inquiry, const struct need *need);
const struct file *find_copy_by_another_name(const struct inquiry *inquiry,
                                             const struct need *need);
const struct file *find_damaged_copy(const struct inquiry *inquiry, const struct need *need);

struct lost_file {
    const struct package *package; /* NULL if no package lists the library */
    const char *path;
};

struct lost_file find_lost_file(const struct inquiry *inquiry, const struct need *need);

/* Whether one of NVIDIA's packages for this CUDA major would have to be installed for it. */
bool lacks_a_package(const struct inquiry *inquiry, const struct need *need, int cuda);

/* The other names that the asker needs: all that are not loaded yet, and those that lack a package.
 */
struct list unloaded_neighbours(const struct inquiry *inquiry, const struct need *need);
struct list absent_neighbours(const struct inquiry *inquiry, const struct need *need);

/* The unsearched folders that hold `installed`, and its own CUDA's versions of the names in `also`.
 */
struct list folders_of_release(const struct inquiry *inquiry, const struct need *need,
                               struct list also, const struct file *installed);

/* Whether the asker would find this file if it asked for it by name. */
bool is_searched(const struct inquiry *inquiry, const struct need *need, const struct file *file);

#endif
