#include "nvidia/messages.h"

#include <stdint.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/message_patterns.h"
#include "nvidia/status_texts.h"

static const struct known_message messages[] = {
#define MESSAGE(id, source, meaning, causes, pattern, ...)                                         \
    {id, source, MEANS_##meaning, causes, pattern},
#include "nvidia/messages.def"
};

enum { MAX_MATCHES = 8, BUCKET_BITS = 14, MAX_KEYS = 4 * COUNT_OF(messages) + 1024 };

/* Almost no line holds a message, so one pass over a line first finds the rows whose longest
 * literal text occurs in it. This hash table of those texts is static, since the arena may be
 * released between calls. Index 0 ends a chain. */
static uint16_t buckets[1 << BUCKET_BITS];
static struct key {
    struct bytes text;
    uint16_t row, next;
} keys[MAX_KEYS];
static uint16_t key_count;

static uint16_t *bucket_of(const char *text)
{
    uint64_t start;
    _Static_assert(sizeof start == MIN_LITERAL_LENGTH, "a key's start is hashed as one word");
    memcpy(&start, text, sizeof start);
    return &buckets[start * 0x9E3779B97F4A7C15U >> (64 - BUCKET_BITS)];
}

static void add_key(struct bytes text, size_t row)
{
    /* The build refuses a table with a row that is left out here, since its example fails. */
    if (text.size < MIN_LITERAL_LENGTH || key_count == MAX_KEYS - 1)
        return;
    uint16_t *bucket = bucket_of(text.start);
    keys[++key_count] = (struct key){text, (uint16_t)row, *bucket};
    *bucket = key_count;
}

static void add_keys(void)
{
    for (size_t row = 0; row < COUNT_OF(messages); row++)
        if (equal(messages[row].pattern, ANY_STATUS_PATTERN))
            each_distinctive_status(add_key, row);
        else if (!pattern_fault(messages[row].pattern))
            add_key(longest_literal(messages[row].pattern), row);
}

/* Returns whether there are any. */
static bool mark_possible_rows(const char *line, size_t length, bool *is_possible)
{
    bool has_any = false;
    for (size_t at = 0; at + MIN_LITERAL_LENGTH <= length; at++)
        for (size_t i = *bucket_of(line + at); i; i = keys[i].next)
            if (!is_possible[keys[i].row] &&
                strncmp(line + at, keys[i].text.start, keys[i].text.size) == 0)
                has_any = is_possible[keys[i].row] = true;
    return has_any;
}

static const struct known_message *with_status_causes(const struct known_message *row,
                                                      const char *status)
{
    LIST(const char) causes = split(causes_of_status(status), " ");
    if (!causes.count)
        return row;
    LIST(const char) own = split(row->causes, " ");
    EACH (const char, cause, own)
        list_add_text_once(&causes, cause);
    struct known_message *copy = arena_copy(row, sizeof *row);
    copy->causes = join(causes, " ");
    return copy;
}

/* The match that starts first at or after `from`, or NULL. */
static const struct message_match *next_match(LIST(const struct message_match) matches, size_t from)
{
    const struct message_match *next = NULL;
    EACH (const struct message_match, match, matches)
        if (match->start >= from && (!next || match->start < next->start))
            next = match;
    return next;
}

/* Searches the parts of the line that earlier matches have left. */
static void add_matches(LIST(const struct message_match) *matches, const struct known_message *row,
                        const char *line, size_t length)
{
    for (size_t from = 0; matches->count < MAX_MATCHES;) {
        const struct message_match *next = next_match(*matches, from);
        struct message_match *found =
            find_pattern(row->pattern, line, from, next ? next->start : length);
        if (found) {
            found->message = with_status_causes(row, found->status);
            list_add(matches, found);
            next = found;
        }
        if (!next || next->message->meaning == MEANS_HARMLESS)
            return;
        from = next->end;
    }
}

LIST(const struct message_match) match_messages(const char *line)
{
    LIST(const struct message_match) matches = {0};
    bool is_possible[COUNT_OF(messages)] = {0};
    size_t length = line ? strlen(line) : 0;
    if (!key_count)
        add_keys();
    if (mark_possible_rows(line, length, is_possible))
        for (size_t row = 0; row < COUNT_OF(messages); row++)
            if (is_possible[row])
                add_matches(&matches, &messages[row], line, length);
    return matches;
}
