#include "cli/cli.h"

#include "base/messages.h"
#include "base/text.h"
#include "store/traces.h"

static int diff_main(const struct options *options)
{
    if (options->operand_count != 2 ||
        (equal(options->operands[0], "-") && equal(options->operands[1], "-"))) {
        complain("`diff` takes two traces, the good one first; see `cudawhy diff --help`");
        return STATUS_BAD_INPUT;
    }
    const struct model *good = open_trace(options->operands[0]).model;
    const struct model *bad = good ? open_trace(options->operands[1]).model : NULL;
    if (!bad)
        return STATUS_BAD_INPUT;
    struct comparison comparison = compare_runs(diagnose(good), diagnose(bad));
    if (options->render == render_json)
        render_comparison_json(stdout, &comparison);
    else if (options->render == render_html)
        render_comparison_html(stdout, &comparison);
    else if (options->render == render_markdown)
        render_comparison_markdown(stdout, &comparison, style_for(stdout, options, NULL));
    else
        render_comparison_text(stdout, &comparison, style_for(stdout, options, NULL));
    return finish_output(comparison.differences.count ? STATUS_CAUSE : STATUS_NO_CAUSE);
}

const struct subcommand DIFF_COMMAND = {
    .name = "diff",
    .main = diff_main,
    .accepted = OPTION_FORMAT | OPTION_VERBOSE,
    .usage_status = STATUS_BAD_INPUT,
    .help =
        "Usage: cudawhy diff [--format F] [-v] GOOD BAD\n"
        "\n"
        "Shows what differs between the traces of a run that works and one that does not,\n"
        "the likeliest culprit first.\n"
        "\n"
        "  --format F      text (the default), json, markdown or html\n"
        "  -v, --verbose   leave out no difference\n"
        "\n"
        "Exits with 0 if nothing differs, 1 if something does, and 2 on bad input. For example:\n"
        "\n"
        "  cudawhy -o good.jsonl python train.py    # in one container\n"
        "  cudawhy -o bad.jsonl python train.py     # in the other\n"
        "  cudawhy diff good.jsonl bad.jsonl\n",
};
