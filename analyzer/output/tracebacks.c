#include "output/tracebacks.h"

#include <stdint.h>
#include <string.h>

#include "base/arena.h"
#include "output/line_kinds.h"

#define HEADING "Traceback (most recent call last)"
#define DIGITS "0123456789"

/* Other threads can print in the middle of a traceback. */
enum { MAX_STRAY_LINES = 3 };

static bool is_rich_heading(const char *body)
{
    return contains(body, "─ " HEADING " ─") || contains(body, "- " HEADING " -");
}

static bool is_ipython_heading(const char *body)
{
    return ends_with(body, HEADING);
}

bool has_traceback_heading(const char *body)
{
    return ends_with(body, HEADING ":") || is_ipython_heading(body) || is_rich_heading(body);
}

/* loguru marks the frame that caught the exception with ">". */
static const char *frame_text(const char *body)
{
    return starts_with(body, "> ") ? body + 2 : unindented(body);
}

/* Returns what follows the line number, or NULL. */
static const char *after_frame_location(const char *body)
{
    const char *text = frame_text(body);
    const char *number = starts_with(text, "File \"") ? strstr(text, "\", line ") : NULL;
    if (!number)
        return NULL;
    number += strlen("\", line ");
    const char *rest = number + strspn(number, DIGITS "-?None");
    return !*rest || *rest == ',' ? rest : NULL;
}

bool is_frame_line(const char *body)
{
    return after_frame_location(body);
}

static struct frame *frame_of_line(const char *body)
{
    const char *path = frame_text(body) + strlen("File \"");
    const char *rest = after_frame_location(body);
    const char *end = strstr(frame_text(body), "\", line ");
    return NEW(struct frame, .path = text_slice(path, end > path ? (size_t)(end - path) : 0),
               .function = starts_with(rest, ", in ") ? rest + strlen(", in ") : NULL);
}

void add_source_line(struct frame *frame, const char *text)
{
    const char *code = unindented(text);
    /* loguru draws the values of variables under the source. */
    if (!frame || !*code || starts_with(code, "│") || starts_with(code, "└") ||
        starts_with(code, "| ") || starts_with(code, "-> "))
        return;
    bool is_marks = !code[strspn(code, "~^")];
    frame->marks = is_marks && frame->source.count == 1 ? text : NULL;
    list_add(&frame->source, is_marks ? NULL : text);
}

static bool read_plain(struct exception *exception, LIST(struct line) lines, size_t *index)
{
    bool has_heading = !is_frame_line(body_at(lines, *index));
    size_t frame_indent = SIZE_MAX;
    size_t strays = 0;
    const char *body;
    for (size_t i = *index + has_heading; (body = body_at(lines, i)); i++) {
        const char *text = unindented(body);
        if (is_frame_line(body)) {
            list_add(&exception->frames, frame_of_line(body));
            mark_as_source(lines.items[i]);
            frame_indent = (size_t)(frame_text(body) - body);
        } else if (!*text || starts_with(text, "[Previous line repeated")) {
            continue;
        } else if (indent_of(body) > frame_indent) {
            add_source_line(list_last(&exception->frames), body);
            mark_as_source(lines.items[i]);
        } else if (!is_frame_line(or_else(body_at(lines, i + 1), "")) || !has_heading ||
                   read_exception_line(&(struct exception){0}, text, false)) {
            if (read_exception_line(exception, text, has_heading && !strays)) {
                *index = i;
                return true;
            }
            if (!has_heading || has_traceback_heading(body) || ++strays > MAX_STRAY_LINES)
                return false;
            continue;
        }
        *index = i;
    }
    return false;
}

/* What is between the sides of rich's box, or NULL if the line is not in one. */
static const char *inside_box(const char *body)
{
    const char *side = starts_with(body, "│") ? "│" : starts_with(body, "|") ? "|" : NULL;
    if (!side)
        return NULL;
    const char *text = unindented(body + strlen(side));
    size_t length = strlen(text) - (ends_with(text, side) ? strlen(side) : 0);
    while (length && text[length - 1] == ' ')
        length--;
    return text_slice(text, length);
}

/* Reads "PATH:LINE in FUNCTION". */
static struct frame *rich_frame(const char *text)
{
    const char *colon = strrchr(text, ':');
    size_t digits = colon ? strspn(colon + 1, DIGITS) : 0;
    const char *rest = digits ? unindented(colon + 1 + digits) : NULL;
    if (!rest || !starts_with(rest, "in") || !rest[2])
        return NULL;
    return NEW(struct frame, .path = text_slice(text, (size_t)(colon - text)),
               .function = unindented(rest + 2));
}

static bool read_rich(struct exception *exception, LIST(struct line) lines, size_t *index)
{
    enum { MAX_LOCATION_LENGTH = 1000 };
    const char *location = ""; /* a long one is wrapped */
    for (const char *text; (text = inside_box(unindented(or_else(body_at(lines, *index + 1), ""))));
         ++*index) {
        mark_as_source(lines.items[*index + 1]);
        const char *mark = starts_with(text, "❱ ") ? "❱ " : starts_with(text, "> ") ? "> " : NULL;
        bool is_source = mark || has_form(text, "[0-9]*") || starts_with(text, "│");
        struct frame *frame = list_last(&exception->frames);
        if (mark && frame)
            list_add(&frame->source, text + strlen(mark));
        bool is_location = *text && (*location || !is_source) && !mark;
        location = is_location && strlen(location) < MAX_LOCATION_LENGTH
                       ? format("%s%s", location, text)
                       : "";
        if ((frame = rich_frame(location))) {
            list_add(&exception->frames, frame);
            location = "";
        }
    }
    /* The bottom of the box is followed by the exception, or by a second box for a SyntaxError. */
    for (size_t i = *index + 2; i < lines.count; i++) {
        const char *text = unindented(body_at(lines, i));
        if (read_exception_line(exception, text, true)) {
            *index = i;
            return true;
        }
        if (has_traceback_heading(text) || !(inside_box(text) || contains(text, "───")))
            break;
    }
    return false;
}

/* Reads "File PATH:LINE, in FUNCTION", "Cell In[1], line 2", or the older "PATH in FUNCTION". */
static struct frame *ipython_frame(const char *body)
{
    const char *in = strstr(body, " in ");
    if (starts_with(body, "Cell In") || starts_with(body, "Input In"))
        return NEW(struct frame, .path = "<cell>", .function = in ? in + 4 : "<module>");
    if (starts_with(body, "File "))
        return NEW(struct frame, .path = text_slice(body + 5, strcspn(body + 5, ":")),
                   .function = in ? in + 4 : "<module>");
    if (in && has_form(body, "[/~<]*"))
        return NEW(struct frame, .path = text_slice(body, (size_t)(in - body)), .function = in + 4);
    return NULL;
}

static bool read_ipython(struct exception *exception, LIST(struct line) lines, size_t *index)
{
    const char *heading = body_at(lines, *index);
    const char *name = text_slice(heading, strcspn(heading, " "));
    const char *body;
    while ((body = body_at(lines, *index + 1)) && !has_traceback_heading(body)) {
        ++*index;
        struct frame *frame = list_last(&exception->frames);
        const char *arrow = body + strspn(body, "-");
        if (starts_with(body, name) && read_exception_line(exception, body, true))
            return true;
        mark_as_source(lines.items[*index]);
        if (starts_with(arrow, "> ") && frame)
            list_add(&frame->source, arrow + 2);
        list_add(&exception->frames, ipython_frame(body));
    }
    return false;
}

struct exception *read_traceback(LIST(struct line) lines, size_t *index)
{
    struct exception *exception = NEW(struct exception, 0);
    const char *first = body_at(lines, *index);
    bool is_read = is_rich_heading(first)      ? read_rich(exception, lines, index)
                   : is_ipython_heading(first) ? read_ipython(exception, lines, index)
                                               : read_plain(exception, lines, index);
    list_add(&exception->lines, list_at(&lines, *index));
    return is_read ? exception : NULL;
}
