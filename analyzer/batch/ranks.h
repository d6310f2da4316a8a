/* The ranks of a job, from one trace or many, folded so that the odd one stands out. */
#ifndef CUDAWHY_BATCH_RANKS_H
#define CUDAWHY_BATCH_RANKS_H

#include "findings/report.h"

/* A rank, or a whole trace that has none. */
struct member {
    int64_t rank, ranks; /* the second is 0 if it has no rank */
    const char *host;    /* may be NULL */
    int64_t pid, started;
    const char *trace; /* its path; NULL if there is only one */
    /* How it fared, as JSON: text is all that can outlive its trace, and is equal for like ranks.
     */
    const char *profile;
};

struct list members_of(const struct report *report);
/* Whether the trace holds several ranks. */
bool has_ranks(const struct model *model);

struct trait {
    const char *subject, *value;
    const char *text; /* as "loaded cuDNN 9.2.1 from /opt/cudnn" */
    const char *family;
};

struct profile {
    const char *failure;  /* as "crashed (SIGABRT)"; NULL if it has not failed */
    const char *unseen;   /* the first of the trace's blind spots; may be NULL */
    struct list findings; /* their identities, each of which starts with its code and a newline */
    struct list traits;
    enum verdict verdict;
    bool has_cuda;
};

struct profile parse_profile(const char *text);

struct group {
    struct list members;
    const char *name;        /* "ranks 0-62", "rank 63 on node7" */
    const char *description; /* "fine", or what sets them apart */
    bool is_fine;
};

struct ranks {
    struct list members;
    struct list groups; /* the largest first */
    size_t hosts;
    struct list gaps; /* sentences on ranks that are absent, or are there twice */
    enum verdict verdict;
};

struct ranks fold_ranks(struct list members);

/* "ranks 0-3, 7"; a few are given with their hosts. */
const char *name_members(struct list members);

/* The findings that the members have, each with those members, in the order first met. */
struct shared_finding {
    const char *identity;
    struct list members;
};

struct list shared_findings(struct list members);

#endif
