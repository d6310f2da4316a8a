/* Groups a process's failed dlopen calls by library, and replays each to find what failed. */
#ifndef CUDAWHY_ANALYSIS_FIND_FAILED_LOADS_H
#define CUDAWHY_ANALYSIS_FIND_FAILED_LOADS_H

#include "analysis/facts.h"

/* Leaves out libraries that the program got in the end by other means. */
LIST(struct failed_load) find_failed_loads(const struct facts *facts);

#endif
