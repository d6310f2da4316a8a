/* What kind of machine this is, and what it shows of GPUs. It never initialises CUDA. */
#ifndef CUDAWHY_HOST_HOST_H
#define CUDAWHY_HOST_HOST_H

#include "trace/records.h"

struct host read_host(void);

struct account {
    const char *user, *home; /* either may be NULL */
};

struct account own_account(void);

#endif
