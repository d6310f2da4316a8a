/* Which files in a directory are traces. */
#ifndef CUDAWHY_STORE_TRACE_DIRS_H
#define CUDAWHY_STORE_TRACE_DIRS_H

#include "base/list.h"

/* In natural order. Empty if `dir` holds raw events, or is not a directory. */
LIST(const char) traces_in(const char *dir);

#endif
