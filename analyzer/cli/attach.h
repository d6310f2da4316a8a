/* `cudawhy attach` */
#ifndef CUDAWHY_CLI_ATTACH_H
#define CUDAWHY_CLI_ATTACH_H

#include "cli/options.h"

/* Returns the exit status. */
int attach_main(const struct options *options);

#endif
