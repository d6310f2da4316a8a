/* Lists the properties of one run, in a form that can be compared with another machine's. */
#ifndef CUDAWHY_DIFF_PROPERTIES_H
#define CUDAWHY_DIFF_PROPERTIES_H

#include "findings/report.h"

/* Ordered by how likely a difference of each kind is to be the cause of a failure. */
enum difference_kind {
    DIFFERS_IN_FINDING,
    DIFFERS_IN_STATUS,
    DIFFERS_IN_FAILING_LIBRARY,
    DIFFERS_IN_DRIVER,
    DIFFERS_IN_GPU,
    DIFFERS_IN_CUDA_LIBRARY,
    DIFFERS_IN_MACHINE,
    DIFFERS_IN_VARIABLE,
    DIFFERS_IN_PACKAGE,
    DIFFERS_IN_LIBRARY,
    DIFFERS_IN_LOCATION,
    DIFFERS_IN_USE, /* only one run loaded it, usually as the other ended earlier */
    DIFFERS_IN_EXIT_STATUS,
};

/* One property of one run, such as the release of a library or the value of a variable. Two
 * properties with the same subject are equal if their `identity` is. */
struct fact {
    enum difference_kind kind;
    const char *subject, *identity;
    const char *text;     /* for display */
    const char *location; /* the directory of a library; otherwise NULL */
    const struct family *family;
};

LIST(struct fact) properties_of_run(const struct report *report);
/* Only the GPUs, the kernel module, and the properties of those of `processes` that mapped CUDA. */
LIST(struct fact) facts_of_processes(const struct model *model, LIST(struct process) processes);

#endif
