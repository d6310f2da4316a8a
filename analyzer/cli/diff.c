#include "cli/diff.h"

#include "base/exit_codes.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/output.h"
#include "diff/diff.h"
#include "rules/diagnose.h"
#include "store/trace_input.h"

int diff_main(const struct options *options)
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
    options->format->render_comparison(stdout, &comparison, style_for(stdout, options, NULL));
    return finish_output(comparison.differences.count ? STATUS_CAUSE : STATUS_NO_CAUSE);
}
