/* Reports to paste into an issue. Everything but plain words is formatted as code, so that no text
 * from a trace becomes a link, an image, a mention or a tag. */
#ifndef CUDAWHY_RENDER_MARKDOWN_H
#define CUDAWHY_RENDER_MARKDOWN_H

#include "diff/diff.h"
#include "render/style.h"

void render_markdown(FILE *out, const struct report *report, struct style style);
void render_comparison_markdown(FILE *out, const struct comparison *comparison, struct style style);

#endif
