/* The start of the text report of `cudawhy check`: its result, and a row for each step. */
#ifndef CUDAWHY_RENDER_CHECK_TABLE_H
#define CUDAWHY_RENDER_CHECK_TABLE_H

#include "findings/report.h"
#include "render/style.h"

void render_check_table(FILE *out, const struct report *report, struct style style);

#endif
