/* The library, load or call that a finding blames. */
#ifndef CUDAWHY_FINDINGS_CULPRITS_H
#define CUDAWHY_FINDINGS_CULPRITS_H

#include "findings/finding.h"

/* In the finding's first process. Any member may be NULL. */
struct culprit {
    const struct object *object; /* the wrong file, if it was mapped */
    const struct load *load;     /* that failed */
    const struct call *call;     /* that failed */
};

struct culprit culprit_of(const struct finding *finding);

/* A name without paths, and so the same on every machine with this fault: "cuDNN 9.2.1". NULL if
 * the finding's code says enough. */
const char *name_culprit(const struct model *model, const struct finding *finding);

#endif
