/* One report on many traces: the ranks of a job, or unrelated traces grouped by cause. */
#ifndef CUDAWHY_BATCH_JOINT_REPORT_H
#define CUDAWHY_BATCH_JOINT_REPORT_H

#include "findings/report.h"

struct joint_report {
    struct report report; /* has no model if none of the traces can be read */
    const char *example;  /* for a job, the path of the trace that report.model comes from */
};

/* Prints an error for each unreadable trace. With `by_cause`, even ranks are grouped by cause. */
struct joint_report report_jointly(LIST(const char) paths, bool by_cause);

#endif
