/* Which files in a folder are traces. */
#ifndef CUDAWHY_STORE_TRACE_DIRS_H
#define CUDAWHY_STORE_TRACE_DIRS_H

#include "base/list.h"

/* Empty for a folder of raw events, and for what is no folder. */
struct list traces_in(const char *folder);

#endif
