#include "cuda/log_lines.h"

enum { LINE_MAX_LEN = 512, ESCAPE = 0x1b, DELETE = 0x7f };

enum line_kind { ERROR_LINE, PLAIN_LINE, UNWANTED_LINE };

struct line {
    const char *start, *end; /* without the newline */
    const char *log_end;
};

static struct line line_at(const char *start, const char *log_end)
{
    const char *end = start;
    while (end < log_end && *end != '\n')
        end++;
    return (struct line){start, end, log_end};
}

static struct line next_line(struct line line)
{
    return line_at(line.end < line.log_end ? line.end + 1 : line.end, line.log_end);
}

/* Skips control characters, and whole sequences that start with ESC [, such as colours. */
static const char *skip_codes(const char *byte, const char *end)
{
    while (byte < end && *byte != '\t' && ((unsigned char)*byte < ' ' || *byte == DELETE)) {
        if (*byte++ != ESCAPE || byte == end || *byte != '[')
            continue;
        for (byte++; byte < end && *byte >= ' ' && *byte < '@';)
            byte++;
        byte += byte < end;
    }
    return byte;
}

static bool is_letter(char byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

/* Whether the text starts with this lower-case word, in any case, used as a severity. These are
 * "error: ", "error #20: ", "fatal   : " and "ERROR 4 in ", but not "error.cu". */
static bool starts_with_severity(const char *text, const char *end, const char *word)
{
    for (; *word; text++, word++)
        if (text == end || (*text | 0x20) != *word)
            return false;
    return text < end && (*text == ':' || *text == ' ' || *text == ESCAPE);
}

/* A compiler indents the source that it quotes, and marks a column of it on the next line. */
static bool is_source(struct line line)
{
    const char *first = skip_codes(line.start, line.end);
    if (first == line.end || *first == ' ' || *first == '\t' || *first == '^')
        return true;
    struct line next = next_line(line);
    const char *mark = skip_codes(next.start, next.end);
    while (mark < next.end && (*mark == ' ' || *mark == '\t' || *mark == '~'))
        mark = skip_codes(mark + 1, next.end);
    return mark < next.end && *mark == '^';
}

/* The first severity decides, since a warning's text may contain the word "error". */
static enum line_kind kind_of(struct line line)
{
    static const struct {
        char word[8];
        unsigned char kind;
    } severities[] = {
        {"error", ERROR_LINE},     {"fatal", ERROR_LINE},   {"warning", UNWANTED_LINE},
        {"remark", UNWANTED_LINE}, {"note", UNWANTED_LINE}, {"info", UNWANTED_LINE},
    };
    if (is_source(line))
        return UNWANTED_LINE;
    bool is_in_word = false;
    for (const char *byte = line.start; (byte = skip_codes(byte, line.end)) < line.end; byte++) {
        for (size_t i = 0; !is_in_word && i < COUNT_OF(severities); i++)
            if (starts_with_severity(byte, line.end, severities[i].word))
                return severities[i].kind;
        is_in_word = is_letter(*byte);
    }
    return PLAIN_LINE;
}

/* Returns false, and adds nothing, if it does not fit. */
static bool add_line(struct buffer *kept, struct line line)
{
    size_t before = kept->length;
    if (line.start == line.end)
        return true;
    if (before)
        buffer_add_byte(kept, '\n');
    for (const char *byte = line.start; (byte = skip_codes(byte, line.end)) < line.end &&
                                        kept->length - before < LINE_MAX_LEN && !kept->overflowed;
         byte++)
        buffer_add_byte(kept, *byte);
    if (kept->overflowed)
        kept->bytes[kept->length = before] = '\0';
    return !kept->overflowed;
}

static void add_lines_of_kind(struct buffer *kept, struct line line, enum line_kind kind)
{
    for (; line.start < line.log_end; line = next_line(line))
        if (kind_of(line) == kind && !add_line(kept, line))
            return;
}

void log_lines_add_errors(struct buffer *kept, const char *log, size_t length)
{
    struct line first = line_at(log, log + length);
    add_lines_of_kind(kept, first, ERROR_LINE);
    if (!kept->length)
        add_lines_of_kind(kept, first, PLAIN_LINE);
}

void log_lines_add_all(struct buffer *kept, const char *log, size_t length)
{
    struct line line = line_at(log, log + length);
    while (line.start < line.log_end && add_line(kept, line))
        line = next_line(line);
}
