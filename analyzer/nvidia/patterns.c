#include "nvidia/patterns.h"

#include <string.h>

#include "base/text.h"

bool slice_matches_patterns(const char *name, size_t length, const char *patterns)
{
    for (const char *pattern = patterns; name && pattern && *pattern;) {
        const char *end = strchrnul(pattern, ' ');
        bool is_prefix = end > pattern && end[-1] == '*';
        size_t fixed = (size_t)(end - pattern) - is_prefix;
        if ((is_prefix ? length >= fixed : length == fixed) && memcmp(name, pattern, fixed) == 0)
            return true;
        pattern = *end ? end + 1 : end;
    }
    return false;
}

bool matches_patterns(const char *name, const char *patterns)
{
    return name && slice_matches_patterns(name, strlen(name), patterns);
}

const char *first_pattern(const char *patterns)
{
    return patterns ? text_slice(patterns, strcspn(patterns, " ")) : NULL;
}
