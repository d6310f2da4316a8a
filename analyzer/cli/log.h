/* `cudawhy log` */
#ifndef CUDAWHY_CLI_LOG_H
#define CUDAWHY_CLI_LOG_H

#include "cli/options.h"

/* Returns the exit status. */
int log_main(const struct options *options);

#endif
