#include "tablecheck/rows.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const char *current_row;
static size_t errors;

void begin_row(const char *table, const char *name)
{
    current_row = format("%s: row %s", table, or_else(name, "without a name"));
}

bool require(bool condition, const char *pattern, ...)
{
    if (condition)
        return true;
    va_list arguments;
    va_start(arguments, pattern);
    fprintf(stderr, "%s: error: ", current_row);
    vfprintf(stderr, pattern, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    errors++;
    return false;
}

void require_unique(const char *field, const char *value)
{
    static LIST(const char) seen;
    if (!value)
        return;
    const char *key = format("%s %s", field, value);
    require(!list_has_text(seen, key), "an earlier row has the same %s", key);
    list_add(&seen, key);
}

size_t error_count(void)
{
    return errors;
}

LIST(const char) patterns_in(const char *field, const char *text)
{
    LIST(const char) words = split(text, " ");
    LIST(const char) patterns = {0};
    EACH (const char, word, words)
        if (require(*word && *word != '*' && !strpbrk(word, ",?[") &&
                        strcspn(word, "*") >= strlen(word) - 1,
                    "%s has '%s'; use single spaces, and * only at the end of a name", field, word))
            list_add(&patterns, word);
    return patterns;
}

const char *example_of(const char *pattern)
{
    return ends_with(pattern, "*") ? format("%.*sx", (int)strlen(pattern) - 1, pattern) : pattern;
}

bool is_lower_case(const char *text)
{
    return !text || !strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}
