/* Makes a redacted copy of a trace, and checks that it gives the same diagnosis as the original. */
#ifndef CUDAWHY_SHARE_COPY_H
#define CUDAWHY_SHARE_COPY_H

#include "findings/report.h"
#include "share/redact.h"

struct redacted_copy {
    struct trace *trace;
    struct names names;
    struct removals removals;
    const struct report *before, *after;
    bool is_faithful; /* the two reports give the same diagnosis */
};

struct redacted_copy copy_redacted(const struct model *model, const struct privacy *privacy);

#endif
