/* The analyzer's one non-cryptographic hash, which is xxHash's XXH3. */
#ifndef CUDAWHY_BASE_HASH_H
#define CUDAWHY_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* To hash several values, start with a seed of 0 and pass each result as the next seed. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);
/* NULL is hashed as the empty string. */
uint64_t hash_text(uint64_t seed, const char *text);
uint64_t hash_number(uint64_t seed, int64_t number);

#endif
