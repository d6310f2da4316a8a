/* Whether a process worked on the GPU, tried to, or only asked whether there is one. */
#ifndef CUDAWHY_ANALYSIS_GPU_USE_H
#define CUDAWHY_ANALYSIS_GPU_USE_H

#include "model/model.h"

/* Whether the call only asks about the driver, a GPU or an earlier error. Programs that can do
 * without a GPU make these calls too. */
bool is_query(const struct call *call);

/* The last recorded success in allocating, copying or computing on the GPU, or NULL. It is NULL too
 * in a trace that has no record of successes. */
const struct call *last_gpu_work(const struct process *process);

bool did_gpu_work_after(const struct process *process, struct event_time when);

#endif
