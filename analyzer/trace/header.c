#include "trace/header.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "trace/lines.h"
#include "trace/trace.h"

enum { PREAMBLE_MAX_LEN = 1 << 20 };

static const char NOT_A_TRACE[] = "it is not a cudawhy trace";

/* Recognizes the files that people send by mistake instead of a trace. */
static const char *describe_wrong_file_type(struct bytes line)
{
    static const struct {
        const char *start, *advice;
    } kinds[] = {
        {"PK\3\4", "it is a zip archive; unpack it first"},
        {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
        {"\xfd"
         "7zXZ",
         "it is compressed with xz; unpack it first"},
        {"BZh9", "it is compressed with bzip2; unpack it first"},
        {"\x1f\x8b", "it is gzipped twice; unpack it first"},
        {"{\"schema\":", "it is a report, not the trace that it was made from"},
        {"cudawhy: ", "it is a report, not the trace that it was made from"},
    };
    if (line.size > 1 && memcmp(line.start, "\0\x1e", 2) == 0)
        return "it contains raw events; give its directory instead";
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(line.start, kinds[i].start))
            return kinds[i].advice;
    return NULL;
}

static const char *check_version(const json_t *json)
{
    json_int_t version = json_integer_value(json_object_get(json, "version"));
    if (version > TRACE_VERSION)
        return format("it has format version %lld and this cudawhy reads up to %d; upgrade cudawhy",
                      version, TRACE_VERSION);
    return version < 1 ? "its first line has no format version" : NULL;
}

struct header header_in(struct bytes line)
{
    static const char name[] = "\"" TRACE_FORMAT "\"";
    const char *format_name = memmem(line.start, line.size, name, strlen(name));
    const char *brace =
        format_name ? memrchr(line.start, '{', (size_t)(format_name - line.start)) : NULL;
    if (!brace)
        return (struct header){0};
    json_error_t parsed;
    size_t size = line.size - (size_t)(brace - line.start);
    json_t *json = json_loadb(brace, size, JSON_DISABLE_EOF_CHECK, &parsed);
    struct header header = {0};
    if (equal(json_string_value(json_object_get(json, "format")), TRACE_FORMAT))
        header = (struct header){.is_found = true,
                                 .error = check_version(json),
                                 .has_prefix =
                                     line.start + strspn(line.start, " \t\xef\xbb\xbf") != brace,
                                 .is_redacted = json_is_true(json_object_get(json, "redacted")),
                                 .rest = {brace + parsed.position, size - (size_t)parsed.position}};
    json_decref(json);
    return header;
}

static const char *describe_damaged_header(struct bytes line, size_t number)
{
    if (!contains(line.start, TRACE_FORMAT) || !contains(line.start, "format"))
        return NULL;
    if (starts_with(line.start + strspn(line.start, " \t"), "\"format\""))
        return "its records are spread over several lines; `jq -c .` puts each back on one";
    return format("line %zu starts a trace, but is truncated or has altered quotation marks; ask "
                  "for the file as an attachment",
                  number);
}

struct header find_header(struct lines *lines)
{
    const char *wrong_type = NULL;
    const char *damage = NULL;
    bool has_text = false;
    for (struct bytes line; lines->size < PREAMBLE_MAX_LEN && (line = lines_next(lines)).start;) {
        struct header header = header_in(line);
        if (header.is_found)
            return header;
        wrong_type = has_text ? wrong_type : describe_wrong_file_type(line);
        damage = damage ? damage : describe_damaged_header(line, lines->number);
        has_text |= strspn(line.start, " \t") != line.size;
    }
    if (lines->error || (damage && !wrong_type))
        return (struct header){.is_found = !lines->error, .error = or_else(lines->error, damage)};
    return (struct header){.error = or_else(wrong_type, has_text ? NOT_A_TRACE : "it is empty")};
}
