#include "nvidia/visible_devices.h"

#include <string.h>
#include <strings.h>

#include "base/arena.h"
#include "base/text.h"

enum { MAX_ENTRIES = 256 };

static const char DIGITS[] = "0123456789";
static const char BLANKS[] = " \t\r\n";

/* NVIDIA documents only plain numbers. PyTorch, which imitates the driver, reads them as strtoul
 * does: it skips blanks and a sign, and ignores what follows the digits. */
static struct device_entry parse_entry(const char *text)
{
    struct device_entry entry = {.text = text};
    const char *sign = text + strspn(text, BLANKS);
    const char *number = sign + (*sign == '+' || *sign == '-');
    const char *rest = number + strspn(number, DIGITS);
    entry.index = leading_number(number);
    if (starts_with(text, "GPU-") || starts_with(text, "MIG-")) {
        entry.kind = *text == 'G' ? ENTRY_GPU_UUID : ENTRY_MIG;
    } else if (entry.index == 0 || (entry.index > 0 && *sign != '-')) {
        entry.kind = ENTRY_INDEX;
        entry.has_ignored_text = rest[strspn(rest, BLANKS)];
    }
    return entry;
}

LIST(const struct device_entry) parse_visible_devices(const char *value)
{
    LIST(const struct device_entry) entries = {0};
    LIST(const char) parts = split(value, ",");
    for (size_t i = 0; i < parts.count && i < MAX_ENTRIES; i++) {
        struct device_entry entry = parse_entry(parts.items[i]);
        list_add(&entries, arena_copy(&entry, sizeof entry));
    }
    return entries;
}

bool names_the_same_device(const struct device_entry *a, const struct device_entry *b)
{
    return a->kind == b->kind && a->kind != ENTRY_INVALID &&
           (a->kind == ENTRY_INDEX ? a->index == b->index : equal(a->text, b->text));
}

/* Adds the index, or each index of a range. False if the word is neither. */
static bool add_indexes(LIST(const char) *entries, const char *word)
{
    const char *rest = word + strspn(word, DIGITS);
    bool is_range = *rest == '-' && !rest[1 + strspn(rest + 1, DIGITS)];
    int first = leading_number(word);
    int last = is_range ? leading_number(rest + 1) : first;
    if ((*rest && !is_range) || first < 0 || last < first || last >= MAX_ENTRIES)
        return false;
    for (int index = first; index <= last; index++)
        list_add_text_once(entries, format("%d", index));
    return true;
}

/* How frameworks and `docker run --gpus` introduce a device. */
static const char *without_prefix(const char *word)
{
    static const char *const prefixes[] = {"device", "cuda", "gpu"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(word, prefixes[i], strlen(prefixes[i])) == 0)
            return word + strlen(prefixes[i]);
    return word;
}

const char *repair_visible_devices(const char *value)
{
    LIST(const char) entries = {0};
    LIST(const char) words = split(value, ",;:= \t\r\n\"'\\[](){}");
    EACH (const char, word, words) {
        if (entries.count >= MAX_ENTRIES)
            return NULL;
        if (starts_with(word, "GPU-") || starts_with(word, "MIG-"))
            list_add_text_once(&entries, word);
        else if (*without_prefix(word) && !add_indexes(&entries, without_prefix(word)))
            return NULL;
    }
    return entries.count ? join(entries, ",") : NULL;
}
