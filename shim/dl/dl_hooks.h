/* The hooks on dlopen, dlsym and the related functions. A hook runs before the real function and
 * does not see it return. So each thread remembers its last attempt, and reads the outcome from
 * dlerror later. */
#ifndef CUDAWHY_SHIM_DL_DL_HOOKS_H
#define CUDAWHY_SHIM_DL_DL_HOOKS_H

#include <dlfcn.h>

#include "rt/nolibc.h"

/* Both record the outcome of this thread's last attempt as the process ends. */
void dl_hooks_flush_at_exit(void);
void dl_hooks_flush_at_abort(int64_t aborting_object);

/* For a forked child: drops the pending attempt, which is in the parent's event file. */
void dl_hooks_reset(void);

/* Called from stubs.S, which jumps to the address returned. */
void *before_dlopen(const char *name, int flags, long unused, uintptr_t return_address);
void *before_dlmopen(Lmid_t namespace_id, const char *name, int flags, uintptr_t return_address);
void *before_dlsym(void *handle, const char *name, long unused, uintptr_t return_address);
void *before_dlvsym(void *handle, const char *name, const char *version, uintptr_t return_address);
void *before_dlclose(void);
void *before_dlinfo(void);

#endif
