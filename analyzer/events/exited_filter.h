/* Leaves processes that exited earlier out of a report on a running job's latest error. */
#ifndef CUDAWHY_EVENTS_EXITED_FILTER_H
#define CUDAWHY_EVENTS_EXITED_FILTER_H

#include "events/streams.h"

/* Drops the streams of processes that exited before `since`. A process whose exit was not recorded
 * is kept. Both lists are in order of start time. */
LIST(struct stream) without_exited_processes(LIST(struct stream) streams, int64_t since);

#endif
