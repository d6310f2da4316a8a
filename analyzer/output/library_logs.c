#include "output/library_logs.h"

#include <string.h>

#include "output/excerpts.h"
#include "output/lines.h"
#include "output/tool_errors.h"

bool is_library_log(struct log_finder *finder, const struct event *event)
{
    if (event->type == EVENT_CALL && event->status && starts_with(event->function, "cudnn"))
        table_set(&finder->failed_cudnn_calls, format("%ld", event->key), event->function);
    return event->type == EVENT_MESSAGE && event->text &&
           !table_get_number(&finder->failed_cudnn_calls, event->attempt);
}

const char *excerpt_of_log(const char *log)
{
    LIST(struct line) lines = plain_lines((struct bytes){log, strlen(log)});
    LIST(const char) kept = {0};
    const char *first = NULL;
    EACH (const struct line, line, lines) {
        first = first || !*line->text ? first : line->text;
        list_add(&kept, line->matches.count || is_tool_error(line->text) ? line->text : NULL);
    }
    list_add(&kept, kept.count ? NULL : first);
    return excerpt_of(kept);
}
