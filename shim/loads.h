/* The hooks on dlopen and its kin. They run before the real function and never see it return,
 * so each thread keeps its last attempt, and the outcome is read from dlerror later. */
#ifndef CUDAWHY_SHIM_LOADS_H
#define CUDAWHY_SHIM_LOADS_H

#include "bare.h"

/* Each records the outcome of this thread's last attempt, as the process ends. */
void loads_settle_at_exit(void);
void loads_settle_at_abort(int64_t aborting_object);

/* The attempt belongs to the parent's file. */
void loads_forget_after_fork(void);

#endif
