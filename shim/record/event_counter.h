/* Counts repeats of an event, so that a loop cannot fill the disk. For failed calls it also tracks
 * whether the function has succeeded since the last repeat. Lock-free. */
#ifndef CUDAWHY_SHIM_RECORD_EVENT_COUNTER_H
#define CUDAWHY_SHIM_RECORD_EVENT_COUNTER_H

#include "rt/nolibc.h"

struct occurrence {
    unsigned key; /* identifies the event in "count" events; 0 if the table is full */
    bool write;   /* whether the caller should write this one as an event */
    bool is_first;
};

/* Counts one occurrence of the event that `hash` identifies. The first few are to be written, since
 * their order matters. Later ones produce a "count" event at each power of two. */
struct occurrence event_counter_add(uint64_t hash);

/* Returns true once for each hash, and counts no repeats. */
bool event_counter_is_new(uint64_t hash);

/* Like event_counter_add, for a failure of the function that `function_hash` identifies. Only the
 * first is to be written, and the caller must then call event_counter_failure_was_written. A repeat
 * after a success may also produce a "count" event, so that a kill leaves the right state. */
struct occurrence event_counter_add_failure(uint64_t hash, uint64_t function_hash);
void event_counter_failure_was_written(unsigned key);

/* Notes a success. Returns whether the caller should write it: it is the function's first in this
 * round, or the file's last event about the function is a failure. */
bool event_counter_add_success(uint64_t function_hash);

/* Begins a round, in which each function's first success is written again. Returns false, and does
 * nothing, once earlier rounds have written too many. */
bool event_counter_begin_round(void);

/* Writes a "count" event for each count that has grown since it was last written. */
void event_counter_flush(void);

/* For a forked child, which has one thread and a new file. */
void event_counter_reset(void);

#endif
