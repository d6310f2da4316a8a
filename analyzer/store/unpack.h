/* Puts a file where the loader can use it: in a private directory whose path LD_PRELOAD can hold.
 * It stays there, for descendants that outlive us. */
#ifndef CUDAWHY_STORE_UNPACK_H
#define CUDAWHY_STORE_UNPACK_H

#include "base/text.h"

/* Each returns the path. If no directory will do it returns NULL, and *error says why of each. */
const char *unpack_file(const char *name, struct bytes content, const char **error);
const char *unpack_link(const char *target, const char **error);

bool preload_can_hold(const char *path);

/* NULL, or why the loader would be refused when it maps this open file. */
const char *why_not_executable(int file);

#endif
