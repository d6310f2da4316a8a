/* Puts a file where the loader can use it: in a private directory whose path is valid in
 * LD_PRELOAD. It stays there, for descendants that outlive cudawhy. */
#ifndef CUDAWHY_STORE_UNPACK_H
#define CUDAWHY_STORE_UNPACK_H

#include "base/text.h"

/* In a state directory. It has a subdirectory for each content, named VERSION-CHECKSUM. */
#define UNPACKED_DIR "unpacked"

/* Each returns the path, or NULL if no state directory is usable. Then *error gives the reason for
 * each directory. */
const char *unpack_file(const char *name, struct bytes content, const char **error);
const char *unpack_link(const char *target, const char **error);

/* Protects such a subdirectory from cleanup for a while. */
void mark_unpacked_as_used(const char *dir);

bool is_valid_in_preload(const char *path);

/* NULL, or why the loader could not map this open file as code. */
const char *why_not_executable(int file);

#endif
