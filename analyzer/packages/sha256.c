#include "packages/sha256.h"

#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "os/fs.h"

enum { DIGEST_BYTES = 32, HEX_DIGITS = 64, BASE64_DIGITS = 43 };

static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

static const char *in_hex(const uint8_t digest[DIGEST_BYTES])
{
    char *text = arena_allocate(HEX_DIGITS + 1);
    for (size_t i = 0; i < DIGEST_BYTES; i++)
        snprintf(text + 2 * i, 3, "%02x", digest[i]);
    return text;
}

const char *sha256_from_text(const char *text)
{
    if (!text)
        return NULL;
    if (strspn(text, "0123456789abcdef") == HEX_DIGITS && !text[HEX_DIGITS])
        return text;
    if (strspn(text, BASE64) != BASE64_DIGITS)
        return NULL;
    uint8_t digest[DIGEST_BYTES] = {0};
    for (size_t bit = 0; bit < sizeof digest * 8; bit++) {
        long digit = strchr(BASE64, text[bit / 6]) - BASE64;
        digest[bit / 8] |= (digit >> (5 - bit % 6) & 1) << (7 - bit % 8);
    }
    return in_hex(digest);
}

/* liblzma is linked already, and gives out its SHA-256 only as the check of a stored block. */
const char *sha256_of_file(const char *path)
{
    size_t size = 0;
    const uint8_t *bytes = (const uint8_t *)read_file(path, &size);
    size_t capacity = lzma_block_buffer_bound(size);
    uint8_t *stored = bytes ? malloc(capacity) : NULL;
    size_t used = 0;
    lzma_block block = {.check = LZMA_CHECK_SHA256};
    bool is_done =
        stored && lzma_block_uncomp_encode(&block, bytes, size, stored, &used, capacity) == LZMA_OK;
    free(stored);
    return is_done ? in_hex(block.raw_check) : NULL;
}
