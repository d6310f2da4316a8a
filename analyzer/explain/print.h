/* Parts of the manual as plain, wrapped text. */
#ifndef CUDAWHY_EXPLAIN_PRINT_H
#define CUDAWHY_EXPLAIN_PRINT_H

#include <stdio.h>

#include "explain/manual.h"

void print_codes(FILE *out, const struct manual *manual);
void print_section(FILE *out, const struct section *section);
void print_statuses(FILE *out, const struct manual *manual, LIST(const struct status) statuses);

#endif
