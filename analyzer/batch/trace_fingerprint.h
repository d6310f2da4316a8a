/* Tells traces that differ only in when, where and as which rank they ran, without parsing them. */
#ifndef CUDAWHY_BATCH_TRACE_FINGERPRINT_H
#define CUDAWHY_BATCH_TRACE_FINGERPRINT_H

#include "base/text.h"
#include "trace/records.h"

/* Equal for such traces. `text` must have a NUL after its end. */
const char *trace_fingerprint(struct bytes text);

/* The start events in it, and the launcher's record as one of process 0. */
struct list starts_in(struct bytes text);

#endif
