/* Prints the tables of subcommands and options, for people and for scripts. */
#ifndef CUDAWHY_CLI_HELP_H
#define CUDAWHY_CLI_HELP_H

#include "cli/subcommands.h"

void print_help(FILE *out);
void print_subcommand_help(FILE *out, const struct subcommand *subcommand);

/* `cudawhy --dump-options`, for the completion, the Python package and release/man_page.py. The
 * format may change in any release. Each line is one of these, with the ASCII unit separator
 * between its fields:
 *
 *   library     WORD (a lower-case name of a CUDA library, such as "cublas")
 *   info        NAME  HELP
 *   subcommand  NAME  COMPLETION  WORDS  USAGE
 *   option      SPELLINGS  COMPLETION  WORDS  VALUE_NAME  HELP
 *   paragraph | exit  TEXT
 *
 * The lines after a subcommand belong to it. */
void dump_command_line_tables(FILE *out);

#endif
