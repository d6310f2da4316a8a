/* cmocka, after the headers that it needs, and seeded randomness for property tests. */
#ifndef CUDAWHY_TESTS_UNIT_H
#define CUDAWHY_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"
#include "base/text.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline size_t random_below(size_t limit)
{
    static uint64_t seed = 20261225;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 33) % limit;
}

#endif
