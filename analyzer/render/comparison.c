/* Two runs side by side, as text and as JSON. */
#include "render/outline.h"

#include "base/quote.h"
#include "base/text.h"

void render_comparison_text(FILE *out, const struct comparison *comparison, struct style style)
{
    struct list shown = differences_shown(comparison, style.verbose);
    struct list blind_spots = blind_spots_of_comparison(comparison);
    fprintf(out, "%s %s\n", paint(style, "1", "cudawhy:"), headline_of_comparison(comparison));
    EACH (const char, sentence, blind_spots)
        print_row(out, "not seen", sentence);
    EACH (const struct difference, difference, shown) {
        const char *subject = subject_of_difference(difference);
        fprintf(out, "\n%s%s\n  good  %s\n  bad   %s\n",
                paint(style, "1", kind_of_difference(difference)),
                subject ? format(": %s", printable(subject)) : "",
                printable(side_of_difference(difference, difference->good)),
                printable(side_of_difference(difference, difference->bad)));
    }
    if (shown.count < comparison->differences.count)
        fprintf(out, "\nand %zu more, which -v shows\n",
                comparison->differences.count - shown.count);
}

void render_comparison_json(FILE *out, const struct comparison *comparison, struct style style)
{
    (void)style;
    json_t *differences = json_array();
    EACH (const struct difference, difference, comparison->differences)
        json_array_append_new(differences, json_pack("{s:s, s:o, s:o, s:o}", "kind",
                                                     kind_of_difference(difference), "subject",
                                                     json_from_text(difference->subject), "good",
                                                     json_from_text(difference->good), "bad",
                                                     json_from_text(difference->bad)));
    print_json_line(out,
                    json_pack("{s:i, s:o, s:o}", "schema", JSON_SCHEMA, "differences", differences,
                              "not_seen", json_from_texts(blind_spots_of_comparison(comparison))));
}
