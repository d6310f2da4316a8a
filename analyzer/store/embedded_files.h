/* Finds the shim and the probe. Both are also embedded, so the program works as a single file. */
#ifndef CUDAWHY_STORE_EMBEDDED_FILES_H
#define CUDAWHY_STORE_EMBEDDED_FILES_H

#include "base/text.h"

/* Return the installed file if it is from this build and can run, or else an unpacked copy. The
 * shim's path is valid in LD_PRELOAD. NULL if there is neither, and then *error says why. */
const char *find_shim(const char **error);
const char *find_probe(const char **error);

extern const struct bytes EMBEDDED_LICENCE, EMBEDDED_NOTICES;

#endif
