/* Parses the arguments of a subcommand by the table of options. */
#ifndef CUDAWHY_CLI_PARSE_H
#define CUDAWHY_CLI_PARSE_H

#include "cli/subcommands.h"

/* Exits after --help or a usage error. argv[0] is skipped. */
struct options parse_options(const struct subcommand *subcommand, int argc, char **argv);

#endif
