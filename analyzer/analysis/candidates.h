/* The files on disk that could stand in for a library that failed to load. */
#ifndef CUDAWHY_ANALYSIS_CANDIDATES_H
#define CUDAWHY_ANALYSIS_CANDIDATES_H

#include "analysis/facts.h"

/* Each gives the best file of its kind, or NULL. */

/* A usable copy under a name that was tried. */
const struct file *find_whole_copy(const struct facts *facts, const struct failed_load *failed);
/* The requester's own copy, which its wheel renamed, as to libnvrtc-672ee683.so.11.2. */
const struct file *find_bundled_copy(const struct facts *facts, const struct failed_load *failed);
/* That, or else a copy whose name gives its version in another way. */
const struct file *find_copy_by_another_name(const struct facts *facts,
                                             const struct failed_load *failed);
/* Another part of the same package, beside the requester. */
const struct file *find_sibling(const struct facts *facts, const struct failed_load *failed);
/* A part beside the requester, in a package or not, whose release the missing one must have. */
const struct file *find_matching_part(const struct facts *facts, const struct failed_load *failed);
const struct file *find_other_major(const struct facts *facts, const struct failed_load *failed);
/* Only one that lies on the search path counts. */
const struct file *find_damaged_copy(const struct facts *facts, const struct failed_load *failed);

/* Whether the copy is known not to match the parts beside the requester. */
bool is_of_another_release(const struct facts *facts, const struct failed_load *failed,
                           const struct file *copy);

enum copy_kind {
    COPY_OUT_OF_REACH,
    COPY_BY_ANOTHER_NAME,
    COPY_OF_A_SIBLING,
    COPY_OF_ANOTHER_MAJOR,
    COPY_NONE,
};

struct copy {
    enum copy_kind kind;
    const struct file *file;
};

/* The closest thing on disk to the library: the first of those kinds that is found. */
struct copy find_copy(const struct facts *facts, const struct failed_load *failed);

/* A file that an installed package lists, and that no longer exists. */
struct lost_file {
    const struct package *package; /* NULL if no package lists the library */
    const char *path;
};

struct lost_file find_lost_file(const struct facts *facts, const struct failed_load *failed);

/* Whether one of NVIDIA's packages for this CUDA major version would have to be installed for it.
 */
bool lacks_a_package(const struct facts *facts, const struct failed_load *failed, int cuda);

/* The requester's other DT_NEEDED names: all that were not loaded yet, or those of them for which a
 * package would have to be installed. */
LIST(const char) unloaded_neighbours(const struct facts *facts, const struct failed_load *failed);
LIST(const char) absent_neighbours(const struct facts *facts, const struct failed_load *failed);

/* The directories off the search path that hold `installed`, and the closest copies of the
 * requester's other dependencies and of the names in `also`. */
LIST(const char) dirs_of_release(const struct facts *facts, const struct failed_load *failed,
                                 LIST(const char) also, const struct file *installed);

/* Whether the requester would find this file if it asked for it by name. */
bool is_searched(const struct facts *facts, const struct failed_load *failed,
                 const struct file *file);

/* A later release of the same library in the process's Python environment; else NULL. */
const struct file *newer_copy_in_environment(const struct facts *facts, const struct file *loaded);

#endif
