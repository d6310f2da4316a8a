/* The input is an ld.so.cache. */
#include "fuzz.h"

#include "host/loader_cache.h"
#include "trace/records.h"

enum { ENTRY_BYTES = 24 };

static bool is_inside(const char *text, struct bytes input)
{
    return text >= input.start && text < input.start + input.size;
}

void fuzz(struct bytes input)
{
    LIST(const char) hwcaps =
        split("glibc-hwcaps/x86-64-v3 glibc-hwcaps/x86-64-v2 tls/x86_64 x86_64", " ");
    LIST(struct cache_entry) entries = loader_cache_parse(input.start, input.size, hwcaps);
    REQUIRE(entries.count <= input.size / ENTRY_BYTES);
    EACH (const struct cache_entry, entry, entries)
        REQUIRE(is_inside(entry->name, input) && is_inside(entry->path, input));
}
