/* Explains why the loader took one copy of a library instead of a better one, and how to change
 * that. */
#ifndef CUDAWHY_FIXES_SHADOWING_H
#define CUDAWHY_FIXES_SHADOWING_H

#include "findings/finding.h"

struct shadowing {
    const struct file *loaded;
    LIST(struct file) better;          /* the best first */
    const struct requester *dependent; /* the library that cannot use `loaded`; may be NULL */
    const struct failed_load *failed;  /* the load that failed as a result; may be NULL */
};

/* Adds the evidence and the fix. */
void explain_shadowing(const struct facts *facts, struct finding *finding,
                       struct shadowing shadowing);
struct fix fix_shadowing(const struct facts *facts, struct shadowing shadowing);

/* Why `loaded` was chosen, as in "LD_LIBRARY_PATH, which comes before RUNPATH"; NULL if unknown. */
const char *why_it_won(const struct facts *facts, struct shadowing shadowing);

/* Describes the search entry that led to a file that was loaded, or that `failed` would have
 * loaded. NULL if unknown. */
const char *how_it_was_found(const struct facts *facts, const struct file *file,
                             const struct failed_load *failed);

/* The other usable copies of this file on the requester's search path, in order. */
LIST(struct file) shadowed_copies(const struct facts *facts, const struct requester *requester,
                                  const struct file *file);

#endif
