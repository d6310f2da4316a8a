/* The table of a check, and the findings that only a check has. */
#ifndef CUDAWHY_RULES_CHECK_CHECKS_H
#define CUDAWHY_RULES_CHECK_CHECKS_H

#include "analysis/facts.h"

/* Sets the report's rows and is_ok. `findings` are those of the usual rules, which it adjusts and
 * adds to. */
void diagnose_check(struct report *report, struct list *findings);

/* Its steps. Each adds rows, and findings to the inquiry. */
void add_trial_rows(struct report *report);
void diagnose_checked_file(struct report *report, struct facts *facts);
void diagnose_terms(struct report *report, struct facts *facts);

struct row *add_row(struct report *report, const char *name, enum row_outcome outcome,
                    const char *detail);
/* NULL if there is none. */
struct row *row_of_trial(const struct report *report, const char *trial_name);

#endif
