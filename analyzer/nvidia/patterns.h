/* The lists of names in the tables: "libcudnn libcudnn_*". A final * matches any ending. */
#ifndef CUDAWHY_NVIDIA_PATTERNS_H
#define CUDAWHY_NVIDIA_PATTERNS_H

#include <stdbool.h>
#include <stddef.h>

/* NULL, as either argument, matches nothing. Neither function allocates. */
bool matches_patterns(const char *name, const char *patterns);
bool slice_matches_patterns(const char *name, size_t length, const char *patterns);

/* NULL if `patterns` is. */
const char *first_pattern(const char *patterns);

#endif
