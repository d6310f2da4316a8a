/* The files that belong with the program. It has a copy of each inside, so it also works alone. */
#ifndef CUDAWHY_STORE_EMBEDDED_FILES_H
#define CUDAWHY_STORE_EMBEDDED_FILES_H

#include "base/text.h"

/* The installed file if it is of this build and can run, or else an unpacked copy. LD_PRELOAD can
 * hold the shim's path. NULL if there is neither, and then *error says why. */
const char *find_shim(const char **error);
const char *find_probe(const char **error);

extern const struct bytes EMBEDDED_LICENCE, EMBEDDED_NOTICES;

#endif
