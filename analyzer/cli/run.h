/* `cudawhy run` */
#ifndef CUDAWHY_CLI_RUN_H
#define CUDAWHY_CLI_RUN_H

#include "cli/options.h"

/* Returns the exit status. */
int run_main(const struct options *options);

#endif
