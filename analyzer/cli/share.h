/* `cudawhy share` */
#ifndef CUDAWHY_CLI_SHARE_H
#define CUDAWHY_CLI_SHARE_H

#include "cli/options.h"

/* Returns the exit status. */
int share_main(const struct options *options);

#endif
