/* `cudawhy report` */
#ifndef CUDAWHY_CLI_REPORT_H
#define CUDAWHY_CLI_REPORT_H

#include "cli/options.h"

/* Returns the exit status. */
int report_main(const struct options *options);

#endif
