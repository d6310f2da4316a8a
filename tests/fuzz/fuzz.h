/* What the harnesses share. Each defines `fuzz`, which entry.c calls once for each input. */
#ifndef CUDAWHY_TESTS_FUZZ_H
#define CUDAWHY_TESTS_FUZZ_H

#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"

/* A NUL follows the input, as with read_file. The arena is released after each call. */
void fuzz(struct bytes input);

_Noreturn void fail(const char *condition, const char *file, int line);
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))

/* Reads a whole string, so that ASan detects one that is freed or unterminated. Accepts NULL. */
void touch(const char *text);
void touch_all(LIST(const char) texts);

#endif
