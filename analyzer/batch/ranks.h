/* Groups the ranks of a job, from one trace or many, by how they differ from the majority. */
#ifndef CUDAWHY_BATCH_RANKS_H
#define CUDAWHY_BATCH_RANKS_H

#include "batch/rank_summary.h"

struct rank_group {
    LIST(const struct rank_summary) summaries;
    const char *name;        /* "ranks 0-62", "rank 63 on node7" */
    const char *description; /* "fine", or how they differ */
    bool is_fine;
};

struct ranks {
    LIST(const struct rank_summary) summaries;
    LIST(struct rank_group) groups; /* the largest first */
    size_t hosts;
    LIST(const char) remarks; /* on ranks that are missing, repeated or from another job */
    enum verdict verdict;
};

/* Sorts the list, and clears `ranks` in summaries that do not belong to the latest job. */
struct ranks group_ranks(LIST(struct rank_summary) summaries);

struct shared_finding {
    const char *identity;
    LIST(const struct rank_summary) summaries; /* of the ranks that have it */
};

/* Each distinct finding. Those of ranks whose verdict is `fault` come first. */
LIST(struct shared_finding) shared_findings(LIST(const struct rank_summary) summaries);

#endif
