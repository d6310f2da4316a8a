/* Matches mapped files to the DT_NEEDED entries that caused them to be loaded. */
#ifndef CUDAWHY_MODEL_DT_NEEDED_H
#define CUDAWHY_MODEL_DT_NEEDED_H

#include "model/model.h"

/* Sets `asked_as` and `requester.needed_by` of an object that is about to be added to the process.
 */
void model_find_dependent(const struct model *model, const struct process *process,
                          struct object *object);

/* Fills `process->aliases`. A search that ends at an already loaded file maps nothing and so leaves
 * no event, but the loader remembers the new name. */
void model_find_aliases(const struct model *model, struct process *process);

#endif
