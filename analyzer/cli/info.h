/* --shim, --schema, --notices and --version. Each returns the exit status. */
#ifndef CUDAWHY_CLI_INFO_H
#define CUDAWHY_CLI_INFO_H

int print_shim_path(void);
int print_schema(void);
int print_notices(void);
int print_version(void);

#endif
