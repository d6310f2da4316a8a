/* Prints the tables of subcommands and options, for people and for scripts. */
#ifndef CUDAWHY_CLI_HELP_H
#define CUDAWHY_CLI_HELP_H

#include "cli/subcommands.h"

void print_help(FILE *out);
void print_subcommand_help(FILE *out, const struct subcommand *subcommand);

/* For the completion and release/man_page.py; the format may change in any release. Each line is
 * one of these, with the ASCII unit separator between its fields:
 *
 *   info        NAME  HELP
 *   subcommand  NAME  COMPLETION  WORDS  USAGE
 *   option      SPELLINGS  COMPLETION  WORDS  VALUE_NAME  HELP
 *   paragraph | exit  TEXT
 *
 * The last two kinds belong to the subcommand above them. */
void dump_command_line_tables(FILE *out);

#endif
