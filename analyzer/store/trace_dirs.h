/* Which files in a directory are traces. */
#ifndef CUDAWHY_STORE_TRACE_DIRS_H
#define CUDAWHY_STORE_TRACE_DIRS_H

#include "base/list.h"

/* Empty for a directory of raw events, and for what is no directory. */
struct list traces_in(const char *dir);

#endif
