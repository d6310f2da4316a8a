#include "nvidia/messages.h"

LIST(const struct message_match) match_messages(const char *line)
{
    (void)line;
    return EMPTY_LIST;
}

LIST(const char) gpu_words_in(const char *text)
{
    (void)text;
    return EMPTY_LIST;
}
