/* Leaves the processes that ended long ago out of a report on a job's latest error. */
#ifndef CUDAWHY_EVENTS_EXITED_FILTER_H
#define CUDAWHY_EVENTS_EXITED_FILTER_H

#include "events/streams.h"

/* Takes and gives streams in order of their start. One whose end was not seen is kept. */
struct list without_exited_processes(struct list streams, int64_t since);

#endif
