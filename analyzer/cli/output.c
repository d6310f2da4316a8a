#include "cli/output.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/exit_codes.h"
#include "base/text.h"

struct style style_for(FILE *out, const struct options *options, const char *trace_path)
{
    bool wants_colour = !*or_else(getenv("NO_COLOR"), "") && !equal(getenv("TERM"), "dumb");
    return (struct style){.colour = wants_colour && isatty(fileno(out)),
                          .verbose = options->verbose,
                          .trace_path = trace_path};
}

int status_of_report(const struct report *report)
{
    return report->verdict == VERDICT_FAULT ? STATUS_CAUSE : STATUS_NO_CAUSE;
}
