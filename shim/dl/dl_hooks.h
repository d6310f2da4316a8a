/* The hooks on dlopen and its kin. They run before the real function and never see it return,
 * so each thread keeps its last attempt, and the outcome is read from dlerror later. */
#ifndef CUDAWHY_SHIM_DL_DL_HOOKS_H
#define CUDAWHY_SHIM_DL_DL_HOOKS_H

#include <dlfcn.h>

#include "rt/nolibc.h"

/* Each records the outcome of this thread's last attempt, as the process ends. */
void loads_settle_at_exit(void);
void loads_settle_at_abort(int64_t aborting_object);

/* The attempt belongs to the parent's file. */
void loads_forget_after_fork(void);

/* Called from stubs.S, which jumps to the address returned. */
void *before_dlopen(const char *name, int flags, long unused, uintptr_t return_address);
void *before_dlmopen(Lmid_t namespace_id, const char *name, int flags, uintptr_t return_address);
void *before_dlsym(void *handle, const char *name, long unused, uintptr_t return_address);
void *before_dlvsym(void *handle, const char *name, const char *version, uintptr_t return_address);
void *before_dlclose(void);
void *before_dlinfo(void);

#endif
