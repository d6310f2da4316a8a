/* How the subcommands print a report, and the exit status that it gives. */
#ifndef CUDAWHY_CLI_OUTPUT_H
#define CUDAWHY_CLI_OUTPUT_H

#include "cli/options.h"

/* `trace_path` may be NULL. */
struct style style_for(FILE *out, const struct options *options, const char *trace_path);

int status_of_report(const struct report *report);

#endif
