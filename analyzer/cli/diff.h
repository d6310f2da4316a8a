/* `cudawhy diff` */
#ifndef CUDAWHY_CLI_DIFF_H
#define CUDAWHY_CLI_DIFF_H

#include "cli/options.h"

/* Returns the exit status. */
int diff_main(const struct options *options);

#endif
