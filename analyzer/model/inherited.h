/* A process's history, including what its ancestors did before they forked it. */
#ifndef CUDAWHY_MODEL_INHERITED_H
#define CUDAWHY_MODEL_INHERITED_H

#include "model/model.h"

/* The inherited ones come first, then the process's own. */
LIST(struct load) loads_with_inherited(const struct process *process);
LIST(struct call) calls_with_inherited(const struct process *process);

/* The value of an environment variable at that time, or NULL. The shim records changes only to
 * LD_LIBRARY_PATH and CUDA_VISIBLE_DEVICES; other variables keep their initial value. */
const char *variable_at(const struct process *process, const char *name, struct event_time when);

#endif
