/* Directories that the program's own paths hint at. Each function adds to the list. */
#ifndef CUDAWHY_COLLECT_HINTS_H
#define CUDAWHY_COLLECT_HINTS_H

#include "base/list.h"

/* Beside a program or library, and in the installation that it is part of. */
void add_places_near(struct list *dirs, const char *path);

/* What a directory on a search path may have been meant to be. */
void add_places_meant_by(struct list *dirs, const char *dir);

/* The same for all of LD_LIBRARY_PATH as it was typed, slips of the shell included. */
void add_places_meant_by_variable(struct list *dirs, const char *library_path, const char *cwd);

#endif
