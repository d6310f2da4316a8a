/* Measures how far one word is from another, to recognize typos. */
#ifndef CUDAWHY_BASE_EDIT_DISTANCE_H
#define CUDAWHY_BASE_EDIT_DISTANCE_H

#include <stddef.h>

/* What it costs to swap two adjacent letters. */
enum swap_cost { SWAP_IS_ONE_EDIT, SWAP_IS_TWO_EDITS };

/* The Levenshtein distance: the fewest insertions, deletions and substitutions that turn `a` into
 * `b`. A change of case costs nothing. */
size_t edit_distance(const char *a, const char *b, enum swap_cost swap_cost);

#endif
