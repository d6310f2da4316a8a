/* Where a process's environment variables came from. */
#ifndef CUDAWHY_ANALYSIS_ENVIRONMENT_H
#define CUDAWHY_ANALYSIS_ENVIRONMENT_H

#include "model/model.h"

/* The command that changed the variable on the way to this process; NULL if none did. */
const char *who_sets(const struct process *process, const char *variable);

#endif
