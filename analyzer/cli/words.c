#include "cli/words.h"

#include "base/text.h"
#include "findings/codes.h"
#include "nvidia/statuses.h"
#include "nvidia/subjects.h"

LIST(const char) requirement_words(void)
{
    LIST(const struct subject) subjects = all_subjects();
    LIST(const char) words = {0};
    EACH (const struct subject, subject, subjects)
        list_add(&words, subject->name);
    return words;
}

LIST(const char) explain_words(void)
{
    LIST(const char) words = status_library_words();
    list_add_all(&words, code_names());
    return words;
}

const char *describe_requirement_words(void)
{
    return format("Names for --require: %s.", join(requirement_words(), ", "));
}

const char *describe_explain_words(void)
{
    return format("Names for LIBRARY: %s.", join(status_library_words(), ", "));
}

const char *join_choices(LIST(const char) words)
{
    const char *last = list_last(&words);
    words.count--;
    return words.count ? format("%s or %s", join(words, ", "), last) : last;
}
