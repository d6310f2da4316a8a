/* Why one copy of a library won over a better one, and how to turn that round. */
#ifndef CUDAWHY_FIXES_SHADOWING_H
#define CUDAWHY_FIXES_SHADOWING_H

#include "analysis/facts.h"

struct shadowing {
    const struct file *loaded;
    struct list better;                /* files, the best first */
    const struct requester *dependent; /* whom the loaded one fails; may be NULL */
    const struct failed_load *failed;  /* the load that failed of it; may be NULL */
};

/* Adds the evidence and the fix. */
void explain_shadowing(const struct facts *facts, struct finding *finding,
                       struct shadowing shadowing);
struct fix fix_shadowing(const struct facts *facts, struct shadowing shadowing);

/* "LD_LIBRARY_PATH, which comes before RUNPATH"; NULL if it is not known. */
const char *why_it_won(const struct facts *facts, struct shadowing shadowing);

/* The entry that led to a file that was loaded, or that `need` would have loaded; else NULL. */
const char *how_it_was_found(const struct facts *facts, const struct file *file,
                             const struct failed_load *failed);

/* The usable copies that the search for this loaded file would have come to next. */
struct list shadowed_copies(const struct facts *facts, const struct requester *requester,
                            const struct file *file);

#endif
