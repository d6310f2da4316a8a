/* What the findings about a library that could not be loaded have in common. */
#ifndef CUDAWHY_FINDINGS_LOAD_FINDINGS_H
#define CUDAWHY_FINDINGS_LOAD_FINDINGS_H

#include "analysis/facts.h"

/* With who asked and where they searched. It is a cause if the need did harm. */
struct finding *add_need_finding(struct inquiry *inquiry, const struct need *need, const char *code,
                                 const char *summary);

const char *who_asks(const struct inquiry *inquiry, const struct need *need);

/* Has the finding cover another need as well. */
void fold_into(struct finding *finding, struct need *other);

struct finding *report_unreachable(struct inquiry *inquiry, const struct need *need,
                                   const struct file *copy);

#endif
