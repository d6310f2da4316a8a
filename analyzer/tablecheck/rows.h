/* What the checks of all the tables share: the row being checked, and how it is refused. */
#ifndef CUDAWHY_TABLECHECK_ROWS_H
#define CUDAWHY_TABLECHECK_ROWS_H

#include "base/list.h"

/* Names the row in the messages that follow. `name` may be NULL. */
void begin_row(const char *table, const char *name);

/* Unless the condition holds, prints the message as an error of the current row. */
__attribute__((format(printf, 2, 3))) bool require(bool condition, const char *pattern, ...);

/* Refuses the row if an earlier one has the same value for this field. NULL is never refused. */
void require_unique(const char *field, const char *value);

size_t error_count(void);

/* The words of a field, which may be NULL. Refuses the row if one is empty or has a * that is not
 * its last character. */
LIST(const char) patterns_in(const char *field, const char *text);

/* A name that the pattern matches: "libcudnn_x" for "libcudnn_*". */
const char *example_of(const char *pattern);

bool is_lower_case(const char *text);

#endif
