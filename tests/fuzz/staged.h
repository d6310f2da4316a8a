/* A machine that holds only the files in the input. The analyzer's calls to libc for anything else
 * are renamed (see fuzz.mk), so that no input can read, change or run a file of the real one. */
#ifndef CUDAWHY_TESTS_STAGED_H
#define CUDAWHY_TESTS_STAGED_H

#include "base/text.h"

/* A line "==> PATH" starts a file, and "==> PATH -> TARGET" is a link. Directories are implied. */
void stage_files(struct bytes archive);
void stage_file(const char *path, struct bytes content);
/* Before the arena is released. */
void stage_nothing(void);

/* Since the last stage_nothing. */
size_t paths_asked_for(void);

#endif
