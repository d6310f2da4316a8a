#include "host/loader_cache.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "this_cpu.h"
#include "trace/records.h"

enum { OLD_HEADER_BYTES = 16, OLD_ENTRY_BYTES = 12 };

struct header {
    char magic[20];
    uint32_t count;
    uint32_t unused[6];
};

/* `name` and `path` are offsets from the start of the header. */
struct entry {
    int32_t flags;
    uint32_t name, path, unused;
    uint64_t hardware_capabilities;
};

/* Before glibc 2.32, a table in an older format came first. */
static size_t header_offset(const char *bytes, size_t size)
{
    uint32_t count;
    if (size < OLD_HEADER_BYTES || !starts_with(bytes, "ld.so-1.7.0"))
        return 0;
    memcpy(&count, bytes + OLD_HEADER_BYTES - sizeof count, sizeof count);
    return (OLD_HEADER_BYTES + (size_t)count * OLD_ENTRY_BYTES + 7) & ~(size_t)7;
}

LIST(struct cache_entry) loader_cache_parse(const char *bytes, size_t size, LIST(const char) hwcaps)
{
    LIST(struct cache_entry) entries = {0};
    LIST(struct cache_entry) hwcap_entries = {0};
    struct header header;
    size_t offset = header_offset(bytes, size);
    if (offset + sizeof header > size || !starts_with(bytes + offset, "glibc-ld.so.cache1.1"))
        return entries;
    bytes += offset;
    size -= offset;
    memcpy(&header, bytes, sizeof header);
    for (size_t i = 0; i < header.count && i < (size - sizeof header) / sizeof(struct entry); i++) {
        struct entry entry;
        memcpy(&entry, bytes + sizeof header + i * sizeof entry, sizeof entry);
        if (entry.flags == LOADER_CACHE_FLAGS && entry.name < size && entry.path < size)
            list_add(entry.hardware_capabilities ? &hwcap_entries : &entries,
                     NEW(struct cache_entry, bytes + entry.name, bytes + entry.path));
    }
    LIST(struct cache_entry) ranked = {0};
    EACH (const char, subdir, hwcaps)
        EACH (const struct cache_entry, entry, hwcap_entries)
            if (ends_with(path_dirname(entry->path), format("/%s", subdir)))
                list_add_once(&ranked, entry);
    list_add_all(&ranked, entries);
    return ranked;
}
