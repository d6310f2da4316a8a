#include "trace/write.h"

#include "base/arena.h"
#include "trace/records.h"
#include "trace/walk.h"
#include "version.h"

/* The last line counts the records, so that a reader notices any that went missing. */
static int64_t records_written;

void trace_write_json(FILE *out, const json_t *json)
{
    /* Only ASCII is written, so that `cat` on a trace is safe whatever paths it holds. */
    enum { FLAGS = JSON_COMPACT | JSON_ENSURE_ASCII };
    /* json_dumpf makes one stdio call for each token, so a line that fits is buffered first. */
    char line[4096];
    size_t length = json_dumpb(json, line, sizeof line, FLAGS);
    if (length <= sizeof line)
        fwrite(line, 1, length, out);
    else
        json_dumpf(json, out, FLAGS);
    fputc('\n', out);
    records_written++;
}

static void write_and_release(FILE *out, json_t *json)
{
    trace_write_json(out, json);
    json_decref(json);
}

static void write_header(FILE *out, bool is_redacted)
{
    write_and_release(out, json_pack("{s:s, s:i, s:s, s:o*}", "format", TRACE_FORMAT, "version",
                                     TRACE_VERSION, "cudawhy", CUDAWHY_VERSION, "redacted",
                                     is_redacted ? json_true() : NULL));
    records_written = 0;
}

void trace_begin(FILE *out)
{
    write_header(out, false);
}

void trace_write(FILE *out, const struct record_type *type, const void *record)
{
    write_and_release(out, record_to_json(type, record));
}

void trace_end(FILE *out)
{
    write_and_release(
        out, json_pack("{s:s, s:I}", "type", "end", "records", (json_int_t)records_written));
}

static void write_record(const struct record_type *type, void *record, void *out)
{
    if (type == &HOST_RECORD && ((const struct host *)record)->is_unknown)
        return;
    const void *mark = arena_mark();
    trace_write(out, type, record);
    arena_release(mark);
}

void trace_write_whole(FILE *out, struct trace *trace)
{
    write_header(out, trace->is_redacted);
    trace_each_record(trace, write_record, out);
    if (trace->missing_records < INT64_MAX - records_written)
        records_written += trace->missing_records;
    if (!trace->cut_short || trace->missing_records)
        trace_end(out);
}
