/* Keeps a network or FUSE mount that has stopped answering from stopping the collector.
 *
 * A call that waits on such a mount cannot be interrupted. So each path on one is first tried by
 * another process, the scout, which is left behind if it does not come back. */
#ifndef CUDAWHY_OS_MOUNTS_H
#define CUDAWHY_OS_MOUNTS_H

#include <stdio.h>

#include "base/list.h"

/* Those of any type that is not known to be local. */
struct list remote_mount_points(FILE *mountinfo);

/* The guard keeps its state in the arena, so end it before any arena_release. */
void mounts_guard_begin(void);
/* Returns the mount points that did not answer. */
struct list mounts_guard_end(void);

/* Whether the path can be looked at without hanging. Always true while there is no guard. */
bool may_touch(const char *path);

#endif
