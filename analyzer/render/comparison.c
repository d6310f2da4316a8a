#include "render/comparison.h"

#include <strings.h>

#include "base/quote.h"
#include "base/text.h"
#include "render/json.h"
#include "render/style.h"
#include "trace/records.h"

enum { MAX_OF_A_KIND = 5 };

const char *headline_of_comparison(const struct comparison *comparison)
{
    size_t count = comparison->differences.count;
    return !count       ? "no difference was recorded between the two runs"
           : count == 1 ? "one difference"
                        : format("%zu differences, the most likely cause first", count);
}

LIST(const char) blind_spots_of_comparison(const struct comparison *comparison)
{
    LIST(const char) sentences = {0};
    EACH (const char, sentence, comparison->good->blind_spots)
        list_add(&sentences, format("in the good run, %s", sentence));
    EACH (const char, sentence, comparison->bad->blind_spots)
        list_add(&sentences, format("in the bad run, %s", sentence));
    if (comparison->good->model->trace->is_redacted || comparison->bad->model->trace->is_redacted)
        list_add(&sentences, "redacted values cannot be compared: token1 may mean something "
                             "different in each trace");
    return sentences;
}

const char *kind_of_difference(const struct difference *difference)
{
    static const char *const kinds[] = {
        [DIFFERS_IN_FINDING] = "finding",
        [DIFFERS_IN_STATUS] = "status",
        [DIFFERS_IN_FAILING_LIBRARY] = "library",
        [DIFFERS_IN_DRIVER] = "driver",
        [DIFFERS_IN_GPU] = "gpu",
        [DIFFERS_IN_CUDA_LIBRARY] = "library",
        [DIFFERS_IN_MACHINE] = "machine",
        [DIFFERS_IN_VARIABLE] = "variable",
        [DIFFERS_IN_PACKAGE] = "package",
        [DIFFERS_IN_LIBRARY] = "library",
        [DIFFERS_IN_LOCATION] = "location",
        [DIFFERS_IN_USE] = "unused",
        [DIFFERS_IN_EXIT_STATUS] = "ending",
    };
    return kinds[difference->kind];
}

const char *subject_of_difference(const struct difference *difference)
{
    return strcasecmp(kind_of_difference(difference), difference->subject) ? difference->subject
                                                                           : NULL;
}

const char *side_of_difference(const struct difference *difference, const char *text)
{
    return or_else(text, difference->kind == DIFFERS_IN_VARIABLE ? "(unset)" : "(none)");
}

LIST(const struct difference) differences_shown(const struct comparison *comparison, bool all)
{
    LIST(const struct difference) shown = {0};
    size_t counts[DIFFERS_IN_EXIT_STATUS + 1] = {0};
    EACH (const struct difference, difference, comparison->differences)
        if (all || difference->kind < DIFFERS_IN_PACKAGE ||
            counts[difference->kind]++ < MAX_OF_A_KIND)
            list_add(&shown, difference);
    return shown;
}

void render_comparison_text(FILE *out, const struct comparison *comparison, struct style style)
{
    LIST(const struct difference) shown = differences_shown(comparison, style.verbose);
    LIST(const char) blind_spots = blind_spots_of_comparison(comparison);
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
    print_json_line(out, json_pack("{s:i, s:o, s:o}", "schema", JSON_SCHEMA_VERSION, "differences",
                                   differences, "not_seen",
                                   json_from_texts(blind_spots_of_comparison(comparison))));
}
