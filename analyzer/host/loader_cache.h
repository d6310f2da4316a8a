/* Parses the loader's cache, /etc/ld.so.cache. */
#ifndef CUDAWHY_HOST_LOADER_CACHE_H
#define CUDAWHY_HOST_LOADER_CACHE_H

#include "base/list.h"

/* Returns the entries for this CPU. Those in a `hwcaps` subdirectory come first, in the order of
 * `hwcaps`. A NUL must follow `bytes`. */
LIST(struct cache_entry) loader_cache_parse(const char *bytes, size_t size,
                                            LIST(const char) hwcaps);

#endif
