/* Guesses library directories from the paths that a program uses. Each function adds to `dirs`. */
#ifndef CUDAWHY_COLLECT_NEARBY_DIRS_H
#define CUDAWHY_COLLECT_NEARBY_DIRS_H

#include "base/list.h"

/* The directories next to a program or library, and those of the installation that it is in. */
void add_dirs_near(LIST(const char) *dirs, const char *path);

/* The directories that an entry of a search path may have been meant to name. */
void add_corrected_dirs(LIST(const char) *dirs, const char *dir);

/* The same for each entry of LD_LIBRARY_PATH, allowing for mistakes in shell quoting. */
void add_corrected_library_path(LIST(const char) *dirs, const char *library_path, const char *cwd);

#endif
