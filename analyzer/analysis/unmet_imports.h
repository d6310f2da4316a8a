/* Finds what a library that was loaded does not provide, and the copies on disk that do. */
#ifndef CUDAWHY_ANALYSIS_UNMET_IMPORTS_H
#define CUDAWHY_ANALYSIS_UNMET_IMPORTS_H

#include "analysis/facts.h"

/* Frameworks compare major and minor versions, and ignore the patch level. */
enum { MIN_VERSION_PARTS = 2 };

/* From the loader's error text, or from the replay if `error` is NULL. */
struct unmet_import unmet_import_of_error(const struct facts *facts, const char *error,
                                          struct replay replay, const struct loaded *loaded);

/* For a process that the loader ended after main began. Empty unless only one library fits. */
struct unmet_import unmet_import_at_exit(const struct facts *facts);

/* Whether a loaded library has the symbol, and the dependent merely does not link that library. */
bool is_only_out_of_scope(const struct unmet_import *unmet);

/* The other copies on disk that provide the import, the best first. */
LIST(const struct file) better_copies(const struct facts *facts, const struct unmet_import *unmet);

#endif
