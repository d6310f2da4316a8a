#include "output/message_end.h"

#include <string.h>

#include "base/arena.h"
#include "output/line_kinds.h"
#include "output/prefixes.h"

/* These count unindented lines, which could as well be the program's next output. */
enum { MAX_LINES_IF_LOGGED = 8, MAX_LINES = 60 };
enum { NARROWEST_WRAPPED_LINE = 50 };

/* The interpreter words these itself, in one line, so only a few notes can follow. */
static const char TERSE_TYPES[] =
    "KeyError IndexError NameError UnboundLocalError ZeroDivisionError";

bool announces_a_fallback(const struct line *line)
{
    static const char *const phrases[] = {"falling back", "using cpu", "using the cpu",
                                          "continuing", "retrying"};
    EACH (const struct message_match, match, line->matches)
        if (match->message->meaning == MEANS_FALLBACK)
            return true;
    for (size_t i = 0; !indent_of(line->body) && i < COUNT_OF(phrases); i++)
        if (strcasestr(line->body, phrases[i]))
            return true;
    return false;
}

/* Whether another program's output may follow, with its own errors and warnings. */
static bool introduces_output(const char *text)
{
    static const char *const words[] = {"building", "compil", "ptxas", "stderr"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(text, words[i]))
            return true;
    return ends_with(text, ":");
}

/* The loader and the operating system give messages of one line. */
static bool is_complete(const struct exception *exception, const char *text)
{
    return is_one_of(exception->type,
                     "OSError ImportError ModuleNotFoundError FileNotFoundError") &&
           (has_form(text, "[! ]*: cannot open shared object file: *") ||
            has_form(text, "[! ]*: undefined symbol: *") || starts_with(text, "[Errno ") ||
            has_form(text, "No module named '*'"));
}

/* As in "epoch 1", "epoch 2", "epoch 3". */
static bool starts_a_series(LIST(struct line) lines, size_t index)
{
    const char *body = body_at(lines, index);
    return !indent_of(body) && index + 2 < lines.count &&
           differ_only_in_numbers(body, body_at(lines, index + 1)) &&
           differ_only_in_numbers(body, body_at(lines, index + 2));
}

/* rich wraps a message after a space, which would split a known message. */
static void add_to_message(struct exception *exception, const struct line *line, bool is_wrapped)
{
    LIST(const char) *message = &exception->message;
    const char *text = line->body;
    if (is_wrapped)
        text = format("%s %s", (const char *)message->items[--message->count], text);
    list_add(message, text);
    list_add(&exception->lines, line);
}

size_t read_rest_of_message(struct exception *exception, LIST(struct line) lines, size_t first,
                            size_t limit, enum message_place place)
{
    bool may_be_long = place != IN_LOG && !is_one_of(exception->type, TERSE_TYPES);
    const char *start = or_else(list_at(&exception->message, 0), "");
    const char *above = unindented(or_else(body_at(lines, first - 1), ""));
    bool is_from_rich = starts_with(above, "╰─") || starts_with(above, "+---");
    bool quotes_output = introduces_output(start) || ends_with(body_at(lines, first), ":");
    size_t last = first;
    size_t unindented_lines = 0;
    for (size_t i = first + 1; i < limit; i++) {
        const struct line *line = lines.items[i];
        const struct line *previous = lines.items[i - 1];
        enum line_kind kind = kind_of_line(lines, i);
        if (kind == LINE_BLANK)
            continue;
        bool is_wrapped = is_from_rich && last == i - 1 && previous->ends_in_space &&
                          strlen(previous->body) + strlen(line->body) > NARROWEST_WRAPPED_LINE &&
                          exception->lines.count < MAX_LINES;
        bool fits = kind == LINE_PLAIN || kind == LINE_STACK ||
                    (quotes_output && (indent_of(line->body) || kind == LINE_ERROR ||
                                       contains(line->body, ": warning: ")));
        unindented_lines += kind != LINE_STACK && !indent_of(line->body) && !is_wrapped;
        if (!is_wrapped && (!fits || line->is_after_prefixed_lines || announces_a_fallback(line) ||
                            (place != IN_MESSAGE && is_complete(exception, start)) ||
                            (kind != LINE_STACK && starts_a_series(lines, i)) ||
                            (unindented_lines > (may_be_long ? MAX_LINES : MAX_LINES_IF_LOGGED) &&
                             !(may_be_long && quotes_output))))
            break;
        if (kind != LINE_STACK)
            add_to_message(exception, line, is_wrapped);
        quotes_output |= kind == LINE_PLAIN && ends_with(line->body, ":");
        last = i;
    }
    return last;
}
