/* What a finding lays the blame on. */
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

/* Without paths, so that it is the same for everyone with this trouble: "cuDNN 9.2.1". NULL if the
 * finding's code says it all. */
const char *name_culprit(const struct model *model, const struct finding *finding);

#endif
