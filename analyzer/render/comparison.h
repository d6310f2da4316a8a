/* The output of `cudawhy diff` as text and JSON, and the parts that Markdown and HTML share. */
#ifndef CUDAWHY_RENDER_COMPARISON_H
#define CUDAWHY_RENDER_COMPARISON_H

#include "diff/diff.h"
#include "render/style.h"

void render_comparison_text(FILE *out, const struct comparison *comparison, struct style style);
void render_comparison_json(FILE *out, const struct comparison *comparison, struct style style);

const char *headline_of_comparison(const struct comparison *comparison);
LIST(const char) blind_spots_of_comparison(const struct comparison *comparison);
/* Without `all`, only the first few of each of the less likely kinds. */
LIST(const struct difference) differences_shown(const struct comparison *comparison, bool all);

const char *kind_of_difference(const struct difference *difference);
/* NULL if it would only repeat the kind. */
const char *subject_of_difference(const struct difference *difference);
/* `text` is the difference's good or bad value. Gives "(none)" or "(unset)" for NULL. */
const char *side_of_difference(const struct difference *difference, const char *text);

#endif
