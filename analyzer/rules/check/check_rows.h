/* The rows of a check's table, in the words that it shows. */
#ifndef CUDAWHY_RULES_CHECK_CHECK_ROWS_H
#define CUDAWHY_RULES_CHECK_CHECK_ROWS_H

#include "findings/report.h"

/* The new row is required. */
struct row *add_row(struct report *report, const char *name, enum row_outcome outcome,
                    const char *detail);

/* NULL if there is none. */
struct row *row_of_trial(LIST(struct row) rows, const char *trial_name);

/* Adds a row for each step that the check ran. */
void add_trial_rows(struct report *report);

/* Adds the row that says whether the checked file's dependencies resolve. */
void add_checked_file_row(struct report *report);

#endif
