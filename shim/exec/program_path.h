/* Which file an exec or spawn will run. Each result is its argument, or is built in `path`. */
#ifndef CUDAWHY_SHIM_EXEC_PROGRAM_PATH_H
#define CUDAWHY_SHIM_EXEC_PROGRAM_PATH_H

#include <spawn.h>

#include "rt/nolibc.h"

bool is_runnable(const char *path);

/* NULL if no folder of PATH has it. */
const char *find_on_path(const char *name, struct buffer *path);
/* With an empty name, the descriptor is the program's own. */
const char *find_by_descriptor(int descriptor, const char *name, struct buffer *path);
/* A spawn's file actions may change folder first. */
const char *find_after_actions(const posix_spawn_file_actions_t *actions, const char *name,
                               struct buffer *path);

#endif
