/* Takes an exception from the Python package, which calls this through ctypes. */
#ifndef CUDAWHY_SHIM_OUTPUT_EXCEPTION_H
#define CUDAWHY_SHIM_OUTPUT_EXCEPTION_H

#include "rt/nolibc.h"

/* Keeps a formatted traceback in place of the earlier one. A size of 0 only removes that. */
EXPORTED void cudawhy_set_exception(const char *traceback, size_t size);

#endif
