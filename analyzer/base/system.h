/* Clocks, the environment and file descriptors of this process. */
#ifndef CUDAWHY_BASE_SYSTEM_H
#define CUDAWHY_BASE_SYSTEM_H

#include <stdint.h>

#include "base/text.h"

/* The monotonic clock, for timeouts. */
int64_t milliseconds_now(void);

/* The time since the epoch, in the unit of the shim's events. */
int64_t microseconds_now(void);

const char *host_name(void);

/* As "NAME=value" entries. */
LIST(const char) own_variables(void);

/* Returns NULL, or the message of the first error. */
const char *write_and_close(int descriptor, struct bytes content);

/* Closes every descriptor from `first` up, except two. Pass -1 to keep fewer. */
void close_descriptors(int first, int kept, int also_kept);

/* Whether a process gets this signal from a fault of its own. */
bool signal_is_crash(int64_t signal);

#endif
