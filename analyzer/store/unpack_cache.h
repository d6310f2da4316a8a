/* The part of a state directory that holds unpacked files, each in a directory named by a key. */
#ifndef CUDAWHY_STORE_UNPACK_CACHE_H
#define CUDAWHY_STORE_UNPACK_CACHE_H

#include <time.h>

/* Makes the key's private directory if need be, and marks it as used. NULL if it cannot, and then
 * *error says why. */
const char *unpack_cache_dir(const char *state_dir, const char *key, const char **error);

/* Removes what has not been used for months. `oldest_run` is when the oldest job began that may
 * still be running, on any machine. */
void unpack_cache_prune(const char *state_dir, time_t oldest_run);

#endif
