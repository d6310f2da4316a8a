/* The logs that a program reads from NVRTC, nvJitLink and NCCL. They can quote its source or name
 * its hosts, so they are as private as its output. cuDNN's messages only describe a call's
 * arguments. */
#ifndef CUDAWHY_OUTPUT_LIBRARY_LOGS_H
#define CUDAWHY_OUTPUT_LIBRARY_LOGS_H

#include "trace/records.h"

/* A zeroed struct is ready for the events of one process. */
struct log_finder {
    TABLE(const char) failed_cudnn_calls; /* by key */
};

/* Whether the event is a message with such a log. Pass every event of the process, in order. */
bool is_library_log(struct log_finder *finder, const struct event *event);

/* The log's error lines and known messages, bounded; its first line if it has neither. NULL if it
 * is blank. */
const char *excerpt_of_log(const char *log);

#endif
