/* Writes to a file without a trace in the program: no descriptor kept, and no signal raised. */
#ifndef CUDAWHY_SHIM_RT_OUTPUT_H
#define CUDAWHY_SHIM_RT_OUTPUT_H

#include <sys/uio.h>

#include "rt/nolibc.h"

enum output_mode { APPEND_TO_FILE, CREATE_FILE };

/* False unless all was written. */
bool output_write(const char *path, enum output_mode mode, const struct iovec *pieces,
                  size_t count);

#endif
