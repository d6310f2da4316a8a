/* Finds where the replay of the loader's search differs from what the loader did. */
#ifndef CUDAWHY_ANALYSIS_REPLAY_MISMATCH_H
#define CUDAWHY_ANALYSIS_REPLAY_MISMATCH_H

#include "analysis/facts.h"

/* A sentence, or NULL if the replay of this load had the same result as the load. */
const char *replay_mismatch_of(const struct load *load, struct replay replay);

/* A sentence for each difference, over all of the process's loads and libraries. */
LIST(const char) replay_mismatches(const struct facts *facts);

#endif
