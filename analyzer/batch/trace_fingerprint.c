#include "batch/trace_fingerprint.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

static uint64_t mixed(uint64_t hash, const char *start, const char *end)
{
    for (uint64_t word; start < end; start += sizeof word) {
        word = 0;
        if (end - start >= (ptrdiff_t)sizeof word)
            memcpy(&word, start, sizeof word);
        else
            memcpy(&word, start, (size_t)(end - start));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    return hash;
}

struct key {
    struct bytes text;
    bool is_an_id; /* whose value does not count, but which others have the same value does */
};

/* The one that ends at `quote`. Inside a text a quote is escaped, so none can pass for a key. */
static const struct key *incidental_key(const char *start, const char *quote)
{
    static const struct key keys[] = {
#define KEY(name, is_an_id) {{",\"" name, sizeof(name) + 1}, is_an_id}
        KEY("time", false),   KEY("thread", true),      KEY("pid", true),
        KEY("ppid", true),    KEY("forked_from", true), KEY("started", false),
        KEY("since", false),  KEY("ended", false),      KEY("parent_started", false),
        KEY("rank", false),   KEY("host", false),       KEY("boot", false),
        KEY("mounts", false),
#undef KEY
    };
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
        if ((size_t)(quote - start) >= key->text.size &&
            quote[-1] == key->text.start[key->text.size - 1] &&
            memcmp(quote - key->text.size, key->text.start, key->text.size) == 0)
            return key;
    return NULL;
}

/* Counts from 1, in the order in which they first appear. */
static uintptr_t ordinal_of(struct table *ordinals, long id)
{
    if (!table_get_number(ordinals, id))
        table_set(ordinals, format("%ld", id), (void *)(ordinals->count + 1));
    return (uintptr_t)table_get_number(ordinals, id);
}

const char *trace_fingerprint(struct bytes text)
{
    const char *end = text.start + text.size;
    const char *pending = text.start;
    struct table ordinals = {0};
    uint64_t hash = 0;
    for (const char *colon = text.start; (colon = memchr(colon, ':', (size_t)(end - colon)));
         colon++) {
        const struct key *key =
            colon > pending && colon[-1] == '"' ? incidental_key(pending, colon - 1) : NULL;
        if (!key)
            continue;
        /* The key goes too, since rank 0 has none. */
        hash = mixed(hash, pending, colon - 1 - key->text.size);
        if (key->is_an_id)
            hash += ordinal_of(&ordinals, strtol(colon + 1, NULL, 10));
        pending = colon + strcspn(colon, ",}\n");
    }
    return format("%lx", mixed(hash, pending, end));
}

struct list starts_in(struct bytes text)
{
    struct list starts = {0};
    struct table texts = {0};
    for (const char *line = text.start; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        bool is_run = starts_with(line, "{\"type\":\"run\"");
        if (!is_run && !starts_with(line, "{\"type\":\"start\""))
            continue;
        const char *error = NULL;
        json_t *json = json_loadb(line, strcspn(line, "\n"), 0, NULL);
        list_add(&starts, json ? record_from_json(&EVENT_RECORD, json, &texts, &error) : NULL);
        json_decref(json);
    }
    return starts;
}
