/* A redacted copy of a trace, held against the diagnosis of the original. */
#ifndef CUDAWHY_SHARE_COPY_H
#define CUDAWHY_SHARE_COPY_H

#include "findings/report.h"
#include "share/redact.h"

struct redacted_copy {
    struct trace *trace;
    struct names names;
    struct removals removals;
    const struct report *before, *after;
    bool is_faithful; /* the two reports come to the same */
};

struct redacted_copy copy_redacted(const struct model *model, const struct privacy *privacy);

#endif
