/* The part of a state folder that holds unpacked files, each in a folder named by a key. */
#ifndef CUDAWHY_STORE_UNPACK_CACHE_H
#define CUDAWHY_STORE_UNPACK_CACHE_H

#include <time.h>

/* Makes the key's private folder if need be, and marks it as used. NULL if it cannot, and then
 * *error says why. */
const char *shelf_folder(const char *state_folder, const char *key, const char **error);

/* Removes what has not been used for months. `oldest_run` is when the oldest job began that may
 * still be running, on any machine. */
void shelf_prune(const char *state_folder, time_t oldest_run);

#endif
