/* Sorts ranks, and names sets of them. */
#ifndef CUDAWHY_BATCH_RANK_NAMES_H
#define CUDAWHY_BATCH_RANK_NAMES_H

#include "batch/rank_summary.h"

/* For list_sort: by rank and then by trace. Those without a rank come last. */
int compare_rank_summaries(const void *a, const void *b);

/* Adds "3" or "3-7". Once the list is long, it adds one "..." and then nothing. */
void add_rank_range(LIST(const char) *ranges, int64_t first, int64_t last);

/* "ranks 0-3, 7". The list must be sorted and not empty, and each item must have a rank. */
const char *name_rank_ranges(LIST(const struct rank_summary) summaries);

/* The same for any list, with the hosts if there are few. Items without a rank are named
 * by file. */
const char *name_ranks(LIST(const struct rank_summary) summaries);

#endif
