/* Decides whether each dlopen succeeded. The shim never sees dlopen return, and the loader's error
 * can be gone before the shim reads it: an error inside a constructor is erased when the outer
 * dlopen succeeds, and a thread's error is lost when the thread exits. So a load without an error
 * counts as a success only if a mapped library matches it. It counts as a failure only if
 * the absence of such a library can be trusted, and is otherwise unknown. */
#ifndef CUDAWHY_MODEL_OUTCOMES_H
#define CUDAWHY_MODEL_OUTCOMES_H

#include "model/model.h"

/* Sets `outcome` and `object` of each of the process's loads. */
void model_resolve_loads(const struct model *model, struct process *process);

#endif
