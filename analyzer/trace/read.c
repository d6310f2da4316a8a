#include "trace/read.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "trace/event_types.h"
#include "trace/header.h"
#include "trace/lines.h"
#include "trace/records.h"
#include "trace/walk.h"

enum { MAX_TRACE_BYTES = 1 << 30, MAX_LINES = 10 * 1000 * 1000, MAX_NESTING = 2048 };

#define LIMIT_ADVICE "; if that is expected, set " NO_LIMIT_VARIABLE "=1"

static const char SECOND_TRACE[] = "a second trace starts here; put each in a separate file";

struct reader {
    struct trace *trace;
    struct lines lines;
    TABLE(const char) texts;
    bool has_prefix, has_ended;
    int64_t records, expected_records;
    /* The error for the first line that is not a record. It is reported only if a record follows;
     * otherwise the trace counts as truncated there. */
    const char *damage;
};

struct incoming {
    const json_t *json;
    TABLE(const char) *texts;
    bool is_an_event;
    const char *error;
};

/* A record of an unknown type matches no part and is skipped, so later releases can add types. */
static void store_if_type_matches(struct trace_part part, void *context)
{
    struct incoming *incoming = context;
    if (incoming->is_an_event ? part.type != &EVENT_RECORD : !record_is(incoming->json, part.type))
        return;
    void *record = record_from_json(part.type, incoming->json, incoming->texts, &incoming->error);
    if (part.records)
        list_add(part.records, record);
    else if (record)
        *part.only = record;
}

static const char *at_this_line(const struct reader *reader, const char *problem)
{
    return problem ? format("line %zu: %s", reader->lines.number, problem) : NULL;
}

static const char *read_record(struct reader *reader, const json_t *json)
{
    const char *type = json_string_value(json_object_get(json, "type"));
    if (equal(json_string_value(json_object_get(json, "format")), TRACE_FORMAT))
        return at_this_line(reader, SECOND_TRACE);
    if (!type && !reader->damage)
        reader->damage = at_this_line(reader, "it has no \"type\"");
    if (!type || reader->damage)
        return type ? reader->damage : NULL;
    reader->has_ended = equal(type, "end");
    if (reader->has_ended)
        reader->expected_records = json_integer_value(json_object_get(json, "records"));
    reader->records += !reader->has_ended;
    struct incoming incoming = {json, &reader->texts, event_type_named(type) != EVENT_UNKNOWN,
                                NULL};
    trace_each_part(reader->trace, store_if_type_matches, &incoming);
    return at_this_line(reader, incoming.error);
}

/* A long trace may have been pasted as several code blocks. */
static bool is_blank_or_code_fence(const char *text)
{
    text += strspn(text, "> \t");
    return !*text || starts_with(text, "```") || starts_with(text, "~~~") ||
           starts_with(text, "{code") || starts_with(text, "{noformat");
}

/* A line holds one record, or several if the line ends were lost in pasting. */
static const char *read_line(struct reader *reader, struct bytes line)
{
    const char *end = line.start + line.size;
    const char *error = NULL;
    if (reader->lines.is_too_long)
        return at_this_line(reader, format("it is longer than %d MB", LINE_MAX_LEN >> 20));
    const char *next = line.start;
    while (!error && !reader->has_ended && next < end) {
        const char *brace = reader->has_prefix ? strstr(next, "{\"") : NULL;
        if (!brace && is_blank_or_code_fence(next))
            break;
        next = or_else(brace, next);
        json_error_t parsed;
        json_t *json = json_loadb(next, (size_t)(end - next), JSON_DISABLE_EOF_CHECK, &parsed);
        if (!json && json_error_code(&parsed) == json_error_stack_overflow)
            return at_this_line(reader, format("it is nested more than %d deep", MAX_NESTING));
        if (!json && !reader->damage)
            reader->damage =
                at_this_line(reader, format("it is not a valid record (%s)", parsed.text));
        if (!json)
            break;
        error = read_record(reader, json);
        json_decref(json);
        next += parsed.position;
    }
    if (!error && header_in((struct bytes){next, (size_t)(end - next)}).is_found)
        return at_this_line(reader, SECOND_TRACE);
    return error;
}

static const char *limit_error(size_t size, size_t lines)
{
    if (size > MAX_TRACE_BYTES)
        return format("it contains more than %d GB" LIMIT_ADVICE, MAX_TRACE_BYTES >> 30);
    if (lines > MAX_LINES)
        return format("it has more than %d million lines" LIMIT_ADVICE, MAX_LINES / 1000000);
    return NULL;
}

/* Rejects an oversized file before it is parsed: counting lines is about a hundred times faster,
 * and takes no memory. A pipe cannot be read twice, so it is checked during parsing. */
static const char *check_limits_early(FILE *in)
{
    struct stat status;
    off_t start = fileno(in) < 0 ? -1 : lseek(fileno(in), 0, SEEK_CUR);
    if (start < 0 || fstat(fileno(in), &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct lines lines = lines_open(in);
    bool is_a_trace = !find_header(&lines).error;
    const char *error = is_a_trace ? limit_error((size_t)status.st_size, 0) : NULL;
    bool may_exceed = is_a_trace && (lines.is_gzipped || status.st_size > MAX_LINES);
    while (may_exceed && !error && lines_next(&lines).start && !lines.is_too_long)
        error = limit_error(lines.size, lines.number);
    lines_close(&lines);
    lseek(fileno(in), start, SEEK_SET);
    return error;
}

static void count_record(const struct record_type *type, void *record, void *count)
{
    *(size_t *)count += type != &HOST_RECORD || !((const struct host *)record)->is_unknown;
}

static size_t count_known_records(struct trace *trace)
{
    size_t count = 0;
    trace_each_record(trace, count_record, &count);
    return count;
}

static const char *read_records(FILE *in, struct trace *trace, bool is_limited)
{
    struct reader reader = {.trace = trace, .lines = lines_open(in)};
    struct header header = find_header(&reader.lines);
    const char *error = header.error;
    *trace = (struct trace){.is_redacted = header.is_redacted, .host = {.is_unknown = true}};
    reader.has_prefix = header.has_prefix;
    for (struct bytes line = header.rest; !error && line.start; line = lines_next(&reader.lines)) {
        size_t records = (size_t)reader.records;
        if (is_limited)
            error = limit_error(reader.lines.size,
                                records > reader.lines.number ? records : reader.lines.number);
        if (error || (error = read_line(&reader, line)))
            break;
    }
    error = or_else(error, reader.lines.error);
    lines_close(&reader.lines);
    trace->missing_records = reader.has_ended && reader.expected_records > reader.records
                                 ? reader.expected_records - reader.records
                                 : 0;
    trace->has_surplus =
        reader.expected_records && (int64_t)count_known_records(trace) > reader.expected_records;
    trace->cut_short = !reader.has_ended || trace->missing_records;
    return error;
}

const char *trace_read(FILE *in, struct trace *trace)
{
    const char *error = check_limits_early(in);
    return error ? error : read_records(in, trace, true);
}

const char *trace_read_without_limits(FILE *in, struct trace *trace)
{
    return read_records(in, trace, false);
}

bool trace_is_in(FILE *in)
{
    struct lines lines = lines_open(in);
    bool is_found = find_header(&lines).is_found;
    lines_close(&lines);
    return is_found;
}
