/* Finds the real caller of a dlopen that reached the shim through another library's wrapper. */
#ifndef CUDAWHY_MODEL_CALLERS_H
#define CUDAWHY_MODEL_CALLERS_H

#include "model/model.h"

/* For each such load, moves `caller` to `wrapper`, and sets `caller` to the real one or NULL. */
void model_find_true_callers(struct process *process);

#endif
