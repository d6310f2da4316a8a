/* What -o means for one rank of a job. */
#ifndef CUDAWHY_STORE_OUTPUT_NAME_H
#define CUDAWHY_STORE_OUTPUT_NAME_H

#include "ranks.h"

struct rank own_rank(void);

struct output_name {
    const char *path;
    /* Where ranks would share `path`, one of this rank's own, to be written too; else NULL. */
    const char *ranks_own;
};

/* Replaces %h, %p and %r, names a file in a directory, and makes the directories that this calls
 * for. */
struct output_name name_output(const char *pattern, struct rank rank, int64_t pid);

#endif
