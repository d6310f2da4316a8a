/* A fake file system that holds only the files in the fuzzer's input. The analyzer's libc calls are
 * redirected to it (see fuzz.mk), so that no input can read, change or run a real file. */
#ifndef CUDAWHY_TESTS_STAGED_H
#define CUDAWHY_TESTS_STAGED_H

#include "base/text.h"

/* A line "==> PATH" starts a file, and "==> PATH -> TARGET" is a link. Directories are implied. */
void fake_fs_load(struct bytes archive);
void fake_fs_add(const char *path, struct bytes content);
/* Call it before the arena is released. */
void fake_fs_reset(void);

/* The number of path look-ups since the last reset. */
size_t paths_asked_for(void);

#endif
