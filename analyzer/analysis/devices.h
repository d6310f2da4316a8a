/* Which of the host's GPU device nodes the process can open. */
#ifndef CUDAWHY_ANALYSIS_DEVICES_H
#define CUDAWHY_ANALYSIS_DEVICES_H

#include "trace/records.h"

int64_t count_open_gpus(const struct host *host);

/* The nodes that it may not open and cannot do without. Other jobs' GPUs, which a scheduler closes
 * to it, are not among them. */
LIST(const char) blocking_nodes(const struct host *host);

#endif
