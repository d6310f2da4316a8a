#include "explain/manual.h"

#include <string.h>

#include "base/arena.h"
#include "base/embed.h"
#include "base/text.h"

EMBED_TEXT(CAUSES_PAGE, "docs/causes.md");
extern const char CAUSES_PAGE[];

enum { STATUSES_CELL = 1, MEANING_CELL = 3, CODES_CELL = 4 };

/* Drops backticks, bold marks, the targets of links, and spaces at either end. */
static const char *without_markup(const char *markdown)
{
    char *text = arena_allocate(strlen(markdown) + 1);
    char *end = text;
    bool is_code = false;
    for (const char *in = markdown + strspn(markdown, " "); *in; in++) {
        if (*in == '`')
            is_code = !is_code;
        else if (!is_code && starts_with(in, "](") && contains(in, ")"))
            in += strcspn(in, ")");
        else if (is_code || (*in != '*' && *in != '['))
            *end++ = *in;
    }
    while (end > text && end[-1] == ' ')
        *--end = '\0';
    return text;
}

static LIST(const char) items_of(const char *cell)
{
    LIST(const char) items = {0};
    LIST(const char) parts = split(cell, ",");
    EACH (const char, part, parts)
        list_add(&items, without_markup(part));
    return items;
}

/* NULL for the table's header row, whose last cell names no code. */
static const struct status_row *status_row_of(const char *line)
{
    LIST(const char) cells = split(line, "|");
    if (!contains(list_at(&cells, CODES_CELL), "`"))
        return NULL;
    return NEW(struct status_row, items_of(cells.items[STATUSES_CELL]),
               without_markup(cells.items[MEANING_CELL]), items_of(cells.items[CODES_CELL]));
}

static void add_line(struct section *section, const char *line, bool follows_blank_line)
{
    bool is_item = starts_with(line, "- ");
    const char *text = without_markup(is_item ? line + 2 : line);
    struct paragraph *last = list_last(&section->paragraphs);
    if (last && !is_item && !follows_blank_line)
        last->text = format("%s %s", last->text, text);
    else
        list_add(&section->paragraphs, NEW(struct paragraph, text, is_item));
}

static const char *first_sentence(const struct paragraph *paragraph)
{
    const char *text = paragraph ? paragraph->text : "";
    const char *stop = strstr(text, ". ");
    return stop ? text_slice(text, (size_t)(stop - text) + 1) : text;
}

struct manual manual_read(void)
{
    struct manual manual = {0};
    LIST(const char) lines = split(CAUSES_PAGE, "\n");
    struct section *current = NULL;
    const char *group = "";
    bool follows_blank_line = false;
    EACH (const char, line, lines) {
        if (*line == '#')
            current = NULL;
        if (starts_with(line, "## ")) {
            group = without_markup(line + strlen("## "));
        } else if (starts_with(line, "### `")) {
            current =
                NEW(struct section, .code = without_markup(line + strlen("### ")), .group = group);
            list_add(&manual.sections, current);
        } else if (current && *line) {
            add_line(current, line, follows_blank_line);
        } else if (*line == '|' && equal(group, "Statuses")) {
            list_add(&manual.status_rows, status_row_of(line));
        }
        follows_blank_line = !*line;
    }
    EACH (struct section, section, manual.sections)
        section->summary = first_sentence(list_at(&section->paragraphs, 0));
    return manual;
}

const struct section *manual_section(const struct manual *manual, const char *code)
{
    EACH (const struct section, section, manual->sections)
        if (equal(section->code, code))
            return section;
    return NULL;
}
