/* One report on many traces: the ranks of a job, or a queue of other people's. */
#ifndef CUDAWHY_BATCH_JOINT_REPORT_H
#define CUDAWHY_BATCH_JOINT_REPORT_H

#include "findings/report.h"

struct joint_report {
    struct report report; /* has no model if none of the traces can be read */
    const char *example;  /* for a job, the trace that the model is of */
};

/* Complains of each trace that cannot be read. With `by_cause`, ranks are grouped as any traces. */
struct joint_report report_jointly(struct list paths, bool by_cause);

#endif
