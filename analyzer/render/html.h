/* Reports as one HTML page that loads no other file and has no script. */
#ifndef CUDAWHY_RENDER_HTML_H
#define CUDAWHY_RENDER_HTML_H

#include "diff/diff.h"
#include "render/style.h"

void render_html(FILE *out, const struct report *report, struct style style);
void render_comparison_html(FILE *out, const struct comparison *comparison, struct style style);

#endif
