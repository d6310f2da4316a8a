#include "render/formats.h"

#include "render/comparison.h"
#include "render/html.h"
#include "render/json.h"
#include "render/markdown.h"
#include "render/text.h"

const struct output_format FORMATS[FORMAT_COUNT] = {
    [FORMAT_TEXT] = {"text", render_text, render_comparison_text, false},
    [FORMAT_JSON] = {"json", render_json, render_comparison_json, true},
    [FORMAT_MARKDOWN] = {"markdown", render_markdown, render_comparison_markdown, false},
    [FORMAT_HTML] = {"html", render_html, render_comparison_html, true},
};
