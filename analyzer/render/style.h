/* The options of a rendering, and the helpers for colour and alignment in text. */
#ifndef CUDAWHY_RENDER_STYLE_H
#define CUDAWHY_RENDER_STYLE_H

#include <stdbool.h>
#include <stdio.h>

struct style {
    bool colour;
    bool verbose;
    const char *trace_path;  /* where the trace is saved; may be NULL */
    bool always_names_trace; /* even in a short report that finds nothing */
    const char *events_dir;  /* where processes that are still running record; may be NULL */
};

/* The text in colour, if the style has colour. `sgr` is an ANSI SGR parameter, such as "1;31". */
const char *paint(struct style style, const char *sgr, const char *text);

/* An indented line with the label in a column of its own. Escapes `text`. */
void print_row(FILE *out, const char *label, const char *text);

#endif
