/* The ranks of a job, as text and as JSON. */
#ifndef CUDAWHY_RENDER_RANKS_H
#define CUDAWHY_RENDER_RANKS_H

#include "findings/report.h"
#include "render/style.h"

/* The headline of a report on the traces of several ranks. */
void render_ranks_head(FILE *out, const struct report *report, struct style style);

/* These do nothing unless the report covers several ranks. */
void render_ranks(FILE *out, const struct report *report, struct style style);
void add_ranks_json(json_t *json, const struct report *report);

#endif
