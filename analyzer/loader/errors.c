#include "loader/errors.h"

#include <string.h>

#include "base/text.h"

const char *load_error_subject(const char *error)
{
    const char *end = error ? strstr(error, ": ") : NULL;
    return end ? text_slice(error, (size_t)(end - error)) : NULL;
}

const char *load_error_reason(const char *error)
{
    const char *end = error ? strstr(error, ": ") : NULL;
    return end ? end + strlen(": ") : error;
}

static const char *word_after(const char *text, const char *marker, const char *terminators)
{
    const char *start = strstr(text, marker);
    if (!start)
        return NULL;
    start += strlen(marker);
    return text_slice(start, strcspn(start, terminators));
}

struct link_error parse_link_error(const char *error)
{
    const char *subject = load_error_subject(error);
    const char *reason = load_error_reason(error);
    struct link_error parsed = {0};
    if (!subject)
        return parsed;
    if (starts_with(reason, "undefined symbol: ") ||
        (starts_with(reason, "symbol ") && contains(reason, " not defined in file "))) {
        parsed.dependent = subject;
        parsed.symbol = word_after(reason, *reason == 'u' ? ": " : " ", ", ");
        parsed.version = word_after(reason, " version ", " ");
    }
    const char *required_by = word_after(reason, "' not found (required by ", "");
    if (starts_with(reason, "version `") && ends_with(required_by, ")")) {
        parsed.dependent = text_slice(required_by, strlen(required_by) - 1);
        parsed.version = word_after(reason, "`", "'");
        parsed.library = subject;
    }
    return parsed;
}
