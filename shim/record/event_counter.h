/* Counts repeats of an event, so that a loop cannot fill the disk. Lock-free. */
#ifndef CUDAWHY_SHIM_RECORD_EVENT_COUNTER_H
#define CUDAWHY_SHIM_RECORD_EVENT_COUNTER_H

#include "rt/nolibc.h"

enum tally_kind {
    TALLY_LOADER, /* the first few are events, since their order tells the story */
    TALLY_CALL,   /* only the first is */
};

struct occurrence {
    unsigned key; /* names these repeats in "count" events; 0 when they cannot be counted */
    bool write;   /* whether the caller should write this one as an event */
    bool is_first;
};

struct occurrence tally_count(enum tally_kind kind, uint64_t hash);

/* Writes the counts that have grown since they were last written. */
void tally_flush(void);

/* For a forked child, which has one thread and a new file. */
void tally_reset(void);

#endif
