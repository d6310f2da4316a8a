/* Writes reports. Whatever came from a trace is made harmless on the way out. */
#ifndef CUDAWHY_RENDER_RENDER_H
#define CUDAWHY_RENDER_RENDER_H

#include <stdio.h>

#include "diff/diff.h"

enum { JSON_SCHEMA = 1 };

struct style {
    bool colour;
    bool verbose;
    const char *trace_path;  /* where the trace is kept, to tell the reader; may be NULL */
    bool always_names_trace; /* even in a short report that finds nothing */
    const char *events_dir;  /* where lingering processes go on recording; may be NULL */
};

void render_text(FILE *out, const struct report *report, struct style style);
void render_json(FILE *out, const struct report *report, struct style style);
void render_markdown(FILE *out, const struct report *report, struct style style);
void render_html(FILE *out, const struct report *report, struct style style);
void render_log(FILE *out, const struct model *model);

void render_comparison_text(FILE *out, const struct comparison *comparison, struct style style);
void render_comparison_json(FILE *out, const struct comparison *comparison, struct style style);
void render_comparison_markdown(FILE *out, const struct comparison *comparison, struct style style);
void render_comparison_html(FILE *out, const struct comparison *comparison, struct style style);

/* The JSON Schema of what render_json and render_comparison_json write. */
extern const char REPORT_SCHEMA[];

/* Takes over the reference. */
void print_json_line(FILE *out, json_t *json);

/* These add nothing to a report on one rank, and on one trace. */
void add_ranks_json(json_t *json, const struct report *report);
void add_queue_json(json_t *json, const struct report *report);

/* Parts of the text. `code` is a terminal's, as "1;31". */
const char *paint(struct style style, const char *code, const char *text);
void print_row(FILE *out, const char *label, const char *text);
void render_text_head(FILE *out, const struct report *report, struct style style);
void render_text_details(FILE *out, const struct report *report, struct style style);
void render_queue_head(FILE *out, const struct report *report, struct style style);
void render_fleet_head(FILE *out, const struct report *report, struct style style);
void render_ranks(FILE *out, const struct report *report, struct style style);
void render_job_head(FILE *out, const struct model *model, struct style style);
void render_threads(FILE *out, const struct model *model, struct style style);
void render_check_table(FILE *out, const struct report *report, struct style style);

#endif
