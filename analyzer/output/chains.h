/* Finds the exceptions in a program's output, and how they are chained. */
#ifndef CUDAWHY_OUTPUT_CHAINS_H
#define CUDAWHY_OUTPUT_CHAINS_H

#include "output/exception.h"

/* The lines are those of one writer. `is_cut` says that earlier ones were lost. */
LIST(struct chain) read_chains(LIST(struct line) lines, bool is_cut);

/* Whether the line stands between an exception and the next of its chain. */
bool is_chain_link(const char *body);

#endif
