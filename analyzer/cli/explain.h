/* `cudawhy explain` */
#ifndef CUDAWHY_CLI_EXPLAIN_H
#define CUDAWHY_CLI_EXPLAIN_H

#include "cli/options.h"

/* Returns the exit status. */
int explain_main(const struct options *options);

#endif
