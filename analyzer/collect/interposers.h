/* Finds out which preloaded libraries intercept CUDA's functions. */
#ifndef CUDAWHY_COLLECT_INTERPOSERS_H
#define CUDAWHY_COLLECT_INTERPOSERS_H

#include "trace/records.h"

/* The entries of /etc/ld.so.preload. */
LIST(const char) read_system_preloads(void);

/* Sets `cuda_exports` and `patches_cuda` in each file that wraps dlsym or is one of the preloads.
 */
void read_interposers(LIST(struct file) files, LIST(const char) preloads);

#endif
