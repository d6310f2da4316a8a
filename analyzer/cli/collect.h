/* `cudawhy collect` */
#ifndef CUDAWHY_CLI_COLLECT_H
#define CUDAWHY_CLI_COLLECT_H

#include "cli/options.h"

/* Returns the exit status. */
int collect_main(const struct options *options);

#endif
