/* What the findings about a library that could not be loaded have in common. */
#ifndef CUDAWHY_FINDINGS_LOAD_FINDINGS_H
#define CUDAWHY_FINDINGS_LOAD_FINDINGS_H

#include "analysis/facts.h"

/* With who asked and where they searched. It is a cause if the need did harm. */
struct finding *add_failed_load_finding(struct facts *facts, const struct failed_load *failed,
                                        const char *code, const char *summary);

const char *who_asks(const struct facts *facts, const struct failed_load *failed);

/* Has the finding cover another need as well. */
void fold_into(struct finding *finding, struct failed_load *other);

struct finding *report_unreachable(struct facts *facts, const struct failed_load *failed,
                                   const struct file *copy);

#endif
