/* Many traces grouped by cause, as text and as JSON. */
#ifndef CUDAWHY_RENDER_TRIAGE_H
#define CUDAWHY_RENDER_TRIAGE_H

#include "findings/report.h"
#include "render/style.h"

void render_triage_head(FILE *out, const struct report *report, struct style style);

/* Does nothing for a report on one trace. */
void add_triage_json(json_t *json, const struct report *report);

#endif
