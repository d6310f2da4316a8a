#include "output/pytest_report.h"

#include <string.h>

#include "base/arena.h"
#include "output/chains.h"
#include "output/line_kinds.h"
#include "output/tracebacks.h"

/* A title is centred in a rule, and a long one leaves one stroke on each side. */
static bool is_title(const char *body, const char *stroke)
{
    size_t strokes = strspn(body, stroke);
    const char *title = body + strokes;
    return strokes && *title == ' ' && ends_with(body, stroke) &&
           title[strspn(title, format("%s ", stroke))];
}

static bool is_error_line(const char *body)
{
    return equal(body, "E") || starts_with(body, "E  ");
}

/* Reads "PATH:LINE: in FUNCTION", which precedes a source line, or "PATH:LINE:" with an optional
 * type, which follows a listing. */
static struct frame *location_in(const char *body, const char **after)
{
    const char *colon = strchr(body, ':');
    size_t digits = colon && !indent_of(body) ? strspn(colon + 1, "0123456789") : 0;
    if (!digits || (colon[digits + 1] && colon[digits + 1] != ':') || is_error_line(body) ||
        *body == '>')
        return NULL;
    *after = unindented(colon + digits + 1 + (colon[digits + 1] == ':'));
    return NEW(struct frame, .path = text_slice(body, (size_t)(colon - body)));
}

struct section {
    LIST(struct exception) exceptions;
    struct exception *current;
    struct frame *frame;  /* whose source is being read */
    struct frame listing; /* the source that was read before its location */
};

static void add_error_line(struct section *section, struct line *line)
{
    struct exception *exception = section->current;
    const char *text = unindented(line->body + 1);
    list_add(&exception->lines, line);
    section->frame = NULL;
    if (exception->lines.count == 1)
        list_add(&section->exceptions, exception);
    if (!exception->type && starts_with(text, "assert "))
        exception->type = "AssertionError";
    /* A SyntaxError's location comes before its type. */
    bool is_first = !exception->message.count;
    if (*text && (exception->type || !read_exception_line(exception, text, is_first)))
        list_add(&exception->message, text);
}

static void add_section_line(struct section *section, struct line *line)
{
    const char *body = line->body;
    const char *after = NULL;
    struct frame *frame = location_in(body, &after);
    if (*body == '>' || indent_of(body) >= strlen("    "))
        mark_as_source(line);
    if (is_chain_link(body)) {
        *section = (struct section){section->exceptions, .current = NEW(struct exception, 0)};
    } else if (is_error_line(body)) {
        add_error_line(section, line);
    } else if (frame) {
        bool is_short = starts_with(after, "in ");
        frame->source = is_short ? EMPTY_LIST : section->listing.source;
        frame->marks = is_short ? NULL : section->listing.marks;
        list_add(&section->current->frames, frame);
        section->frame = is_short ? frame : NULL;
        section->listing = (struct frame){0};
    } else if (*body == '>') {
        section->frame = &section->listing;
        add_source_line(section->frame, format(" %s", body + 1));
    } else if (indent_of(body)) {
        add_source_line(section->frame, body);
    } else {
        section->frame = NULL;
    }
}

static LIST(struct exception) exceptions_in_section(LIST(struct line) lines)
{
    struct section section = {.current = NEW(struct exception, 0)};
    EACH (struct line, line, lines)
        add_section_line(&section, line);
    /* With --tb=native, and for an exception group, pytest prints Python's own traceback. */
    LIST(struct chain) native = section.exceptions.count ? EMPTY_LIST : read_chains(lines, false);
    EACH (const struct chain, chain, native)
        list_add_all(&section.exceptions, chain->exceptions);
    return section.exceptions;
}

static struct chain *chain_of_test(LIST(struct exception) exceptions, const struct line *first,
                                   const struct line *last)
{
    return exceptions.count
               ? NEW(struct chain, CHAIN_OF_TEST, exceptions, first->number, last->number)
               : NULL;
}

/* Reads "FAILED ID - REASON". pytest shortens the reason to fit the terminal, or leaves it out. */
static struct chain *chain_of_summary(struct line *line)
{
    struct exception *exception = NEW(struct exception, .is_incomplete = true);
    const char *dash = strstr(line->body, " - ");
    const char *reason = dash ? dash + strlen(" - ") : "";
    if (starts_with(reason, "assert "))
        exception->type = "AssertionError";
    if (!read_exception_line(exception, reason, contains(reason, ": ")))
        list_add(&exception->message, reason);
    list_add(&exception->lines, line);
    LIST(struct exception) exceptions = {0};
    list_add(&exceptions, exception);
    return chain_of_test(exceptions, line, line);
}

struct report_reader {
    LIST(struct chain) chains, summaries;
    LIST(struct line) section;
    bool is_in_failures, is_in_section, is_in_summary, is_pytest;
};

static void end_section(struct report_reader *reader)
{
    LIST(struct line) lines = reader->section;
    list_add(&reader->chains,
             chain_of_test(exceptions_in_section(lines), list_at(&lines, 0), list_last(&lines)));
    reader->section = EMPTY_LIST;
    reader->is_in_section = false;
}

static void add_report_line(struct report_reader *reader, struct line *line)
{
    const char *body = line->body;
    if (is_title(body, "=")) {
        end_section(reader);
        reader->is_in_failures = contains(body, "= FAILURES =") || contains(body, "= ERRORS =");
        reader->is_in_summary = contains(body, "= short test summary info =");
        reader->is_pytest |= reader->is_in_failures || reader->is_in_summary;
    } else if (is_title(body, "_") || has_form(body, "*Error while loading conftest *")) {
        end_section(reader);
        reader->is_in_section = reader->is_in_failures || *body != '_';
        reader->is_pytest |= *body != '_';
    } else if (has_form(body, "-*- Captured *-")) {
        end_section(reader);
    } else if (reader->is_in_section) {
        list_add(&reader->section, line);
    } else if (reader->is_in_summary &&
               (starts_with(body, "FAILED ") || starts_with(body, "ERROR "))) {
        list_add(&reader->summaries, chain_of_summary(line));
    }
}

LIST(struct chain) read_pytest_failures(LIST(struct line) lines, bool is_cut)
{
    struct report_reader reader = {.is_in_failures = is_cut};
    EACH (struct line, line, lines)
        add_report_line(&reader, line);
    end_section(&reader);
    if (!reader.is_pytest)
        return EMPTY_LIST;
    /* The summary adds something only if some tests have no section. */
    if (reader.summaries.count > reader.chains.count) {
        list_add_all(&reader.chains, reader.summaries);
    } else {
        EACH (const struct chain, summary, reader.summaries)
            ((struct line *)lines.items[summary->last_line])->matches = EMPTY_LIST;
    }
    return reader.chains;
}
