/* The processes in the trace of `cudawhy check`. */
#ifndef CUDAWHY_MODEL_CHECKS_H
#define CUDAWHY_MODEL_CHECKS_H

#include "model/model.h"

/* The last program image of the process that ran the trial; NULL if it recorded nothing. */
const struct process *process_of_trial(const struct model *model, const struct trial *trial);

/* Takes the exit statuses of the probes from the trial records, since cudawhy was their parent. If
 * a file was checked, also adds a simulated process for it. */
void model_add_check(struct model *model);

#endif
