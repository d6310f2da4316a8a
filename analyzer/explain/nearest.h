/* Suggests corrections for a mistyped word. Case is ignored. */
#ifndef CUDAWHY_EXPLAIN_NEAREST_H
#define CUDAWHY_EXPLAIN_NEAREST_H

#include "base/list.h"

/* At most `count` of the candidates: those that contain `typed`, then those with fewest typos. */
LIST(const char) nearest_words(const char *typed, LIST(const char) candidates, size_t count);

#endif
