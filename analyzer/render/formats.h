/* The values of --format, and the renderers of each. */
#ifndef CUDAWHY_RENDER_FORMATS_H
#define CUDAWHY_RENDER_FORMATS_H

#include "diff/diff.h"
#include "render/style.h"

struct output_format {
    const char *name;
    void (*render_report)(FILE *, const struct report *, struct style);
    void (*render_comparison)(FILE *, const struct comparison *, struct style);
    /* A program reads it as one document, so no message or second report may follow it. */
    bool is_one_document;
};

enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_HTML, FORMAT_COUNT };
extern const struct output_format FORMATS[FORMAT_COUNT];

#endif
