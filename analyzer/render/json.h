/* The report as one line of JSON. */
#ifndef CUDAWHY_RENDER_JSON_H
#define CUDAWHY_RENDER_JSON_H

#include "findings/report.h"
#include "render/style.h"

enum { JSON_SCHEMA_VERSION = 1 };

/* The JSON Schema of what render_json and render_comparison_json write. */
extern const char REPORT_SCHEMA[];

void render_json(FILE *out, const struct report *report, struct style style);

/* Prints one line of ASCII, which is easy to find after a program's own output and has no terminal
 * escapes. Takes over the reference to `json`. */
void print_json_line(FILE *out, json_t *json);

#endif
