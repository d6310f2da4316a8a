#include "packages/sha256.h"

#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "os/mounts.h"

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

const char *sha256_of_file(const char *path)
{
    /* SHA256File would block on a FIFO, or on a hung mount. */
    struct stat status;
    if (!is_safe_to_access(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return SHA256File(path, arena_allocate(SHA256_DIGEST_STRING_LENGTH));
}
