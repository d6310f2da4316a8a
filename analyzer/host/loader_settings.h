/* What differs from one glibc loader and CPU to the next. */
#ifndef CUDAWHY_HOST_LOADER_SETTINGS_H
#define CUDAWHY_HOST_LOADER_SETTINGS_H

#include "trace/records.h"

/* Sets the host's system directories, tokens and hwcaps from the loader's own debug output, which
 * is the one source that every glibc has. Without an answer they stay as they are. */
void ask_the_loader(const char *loader, struct host *host);
/* The same, from what it printed. */
void parse_loader_debug(const char *text, struct host *host);

/* The directories in ld.so.conf and the files that it includes. */
struct list read_configured_dirs(void);

#endif
