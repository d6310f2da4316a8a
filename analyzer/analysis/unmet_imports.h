/* A library that was found, and is not good enough: either a better copy lost, or there is none. */
#ifndef CUDAWHY_ANALYSIS_UNMET_IMPORTS_H
#define CUDAWHY_ANALYSIS_UNMET_IMPORTS_H

#include "analysis/facts.h"

/* From the loader's words where there are any, and else from the replay. */
struct lack lack_behind(const struct inquiry *inquiry, const char *error, struct replay replay,
                        const struct loaded *loaded);

/* What a process that the loader ended in mid-run lacked; empty unless only one thing fits. */
struct lack lack_at_death(const struct inquiry *inquiry);

/* The other copies on disk that have what is lacking, the best first. */
struct list better_copies(const struct inquiry *inquiry, const struct lack *lack);

/* Adds library-shadowed or library-too-old. `need` may be NULL. */
struct finding *report_lack(struct inquiry *inquiry, const struct lack *lack,
                            const struct need *need, enum severity severity, struct moment moment);

#endif
