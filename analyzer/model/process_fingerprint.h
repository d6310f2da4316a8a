/* Groups the processes that loaded the same libraries, as the workers of one job do. */
#ifndef CUDAWHY_MODEL_PROCESS_FINGERPRINT_H
#define CUDAWHY_MODEL_PROCESS_FINGERPRINT_H

#include "model/model.h"

/* A key that is equal for processes with the same program, working directory, mapped files and
 * loads. */
const char *loading_key(const struct process *process);

/* Fills `model->kinds`. */
void model_find_kinds(struct model *model);

#endif
