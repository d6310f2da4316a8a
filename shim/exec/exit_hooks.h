/* Records how this process ends: by exit, _exit or abort. */
#ifndef CUDAWHY_SHIM_EXEC_EXIT_HOOKS_H
#define CUDAWHY_SHIM_EXEC_EXIT_HOOKS_H

#include <stdint.h>

/* Registers the handler that records a call of exit, or a return from main. */
void exit_hooks_init(void);

/* Called from stubs.S, which jumps to the address returned. */
void *before_exit(int status);
void *before_abort(long unused0, long unused1, long unused2, uintptr_t return_address);
void *before_assert_fail(long unused0, long unused1, long unused2, uintptr_t return_address);

#endif
