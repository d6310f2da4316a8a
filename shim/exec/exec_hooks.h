/* The hooks on exec and spawn. The new program may never reach the shim, so each is recorded here.
 */
#ifndef CUDAWHY_SHIM_EXEC_EXEC_HOOKS_H
#define CUDAWHY_SHIM_EXEC_EXEC_HOOKS_H

#include "exec/env_propagation.h"

/* `pid` is 0 if it is not known. `since` is when a spawn began, and 0 for one yet to begin. */
void execs_record(const struct handover *handover, long pid, int64_t since);

/* Called from stubs.S, which jumps to the address returned. */
void *before_execl(void);
void *before_execle(void);
void *before_execlp(void);

#endif
