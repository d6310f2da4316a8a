/* The loader's cache, /etc/ld.so.cache. */
#ifndef CUDAWHY_HOST_LOADER_CACHE_H
#define CUDAWHY_HOST_LOADER_CACHE_H

#include "base/list.h"

/* A struct cache_entry for each library for this CPU, those in the best of `hwcaps` first.
 * `bytes` must have a NUL after its end. */
struct list loader_cache_parse(const char *bytes, size_t size, struct list hwcaps);

#endif
