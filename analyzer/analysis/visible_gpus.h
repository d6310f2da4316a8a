/* Which GPUs CUDA_VISIBLE_DEVICES leaves to a process on this host. */
#ifndef CUDAWHY_ANALYSIS_VISIBLE_GPUS_H
#define CUDAWHY_ANALYSIS_VISIBLE_GPUS_H

#include "analysis/facts.h"
#include "nvidia/visible_devices.h"

enum list_fault {
    LIST_IS_VALID,
    LIST_IS_EMPTY,
    ENTRY_IS_MALFORMED,
    ENTRY_IS_REPEATED, /* which hides the entries before it too */
    ENTRY_IS_PAST_THE_COUNT,
    ENTRY_MATCHES_NO_GPU,
    ENTRY_IS_PARTLY_READ, /* it counts, but text after its number was ignored */
};

struct visible_gpus {
    const char *value;                       /* NULL if the variable is not set */
    LIST(const struct device_entry) entries; /* those that CUDA accepts, in its order */
    enum list_fault fault;
    const struct device_entry *faulty;
    bool is_presumed; /* the trace cannot check that entry, but the driver's count stops at it */
};

/* `counted` is the number of GPUs that the driver reported, if it did. */
struct visible_gpus visible_gpus_for(const char *value, const struct host *host,
                                     struct optional counted);

/* The variable as the driver read it: at the first cuInit, or else at `when`. */
const char *visible_devices_at_init(const struct facts *facts, struct event_time when);

/* Why the list ends early, as "'cuda:0' is not a GPU's index or UUID"; NULL if it does not. */
const char *describe_list_fault(struct visible_gpus visible, const struct host *host);

/* A different value that says what this one probably meant, and is valid on this host; or NULL. */
const char *working_repair_of(struct visible_gpus visible, const struct host *host);

#endif
