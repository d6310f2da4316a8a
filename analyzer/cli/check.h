/* `cudawhy check` */
#ifndef CUDAWHY_CLI_CHECK_H
#define CUDAWHY_CLI_CHECK_H

#include "cli/options.h"

/* Returns the exit status. */
int check_main(const struct options *options);

#endif
