/* Groups the processes that loaded the same libraries, as the workers of one job do. */
#ifndef CUDAWHY_MODEL_PROCESS_FINGERPRINT_H
#define CUDAWHY_MODEL_PROCESS_FINGERPRINT_H

#include "model/model.h"

/* A key that is equal for processes with the same program, working directory, mapped files and
 * loads. */
const char *process_fingerprint(const struct process *process);

/* Fills `model->groups`. */
void model_group_processes(struct model *model);

#endif
