/* Counts repeats of an event, so that a loop cannot fill the disk. Lock-free. */
#ifndef CUDAWHY_SHIM_RECORD_EVENT_COUNTER_H
#define CUDAWHY_SHIM_RECORD_EVENT_COUNTER_H

#include "rt/nolibc.h"

enum counter_kind {
    COUNTER_LOADER, /* the first few repeats are written, since their order matters */
    COUNTER_CALL,   /* only the first occurrence is written */
};

struct occurrence {
    unsigned key; /* identifies the event in "count" events; 0 if the table is full */
    bool write;   /* whether the caller should write this one as an event */
    bool is_first;
};

/* Counts one occurrence of the event that `hash` identifies. A repeat that is not to be written
 * produces a "count" event whenever the count reaches a power of two. */
struct occurrence event_counter_add(enum counter_kind kind, uint64_t hash);

/* Writes a "count" event for each count that has grown since it was last written. */
void event_counter_flush(void);

/* For a forked child, which has one thread and a new file. */
void event_counter_reset(void);

#endif
