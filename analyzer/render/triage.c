#include "render/triage.h"

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "batch/triage.h"
#include "render/style.h"
#include "render/summary.h"
#include "trace/records.h"

static const char *describe_bucket(const struct bucket *bucket)
{
    const char *culprit = bucket->culprit ? format(": %s", bucket->culprit) : "";
    if (bucket->verdict == VERDICT_FAULT)
        return format("%s%s", bucket->code, culprit);
    const char *verdict = bucket->verdict == VERDICT_CLEAN ? "no CUDA failure" : "cause unknown";
    return bucket->code ? format("%s, with %s%s", verdict, bucket->code, culprit)
                        : format("%s%s", verdict, culprit);
}

void render_triage_head(FILE *out, const struct report *report, struct style style)
{
    static const char *const colours[] = {"32", "1;31", "1;33"};
    static const enum verdict order[] = {VERDICT_FAULT, VERDICT_UNKNOWN, VERDICT_CLEAN};
    static const char *const words[] = {"clean", "with a cause", "unknown"};
    const struct triage *triage = report->triage;
    LIST(const char) totals = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        size_t count = 0;
        EACH (const struct bucket, bucket, triage->buckets)
            count += bucket->verdict == order[i] ? bucket->traces.count : 0;
        list_add(&totals, count ? format("%zu %s", count, words[order[i]]) : NULL);
    }
    if (triage->unreadable.count)
        list_add(&totals, format("%zu unreadable", triage->unreadable.count));
    fprintf(out, "%s %s: %s\n", paint(style, "1", "cudawhy:"), counted(triage->count, "trace"),
            join(totals, ", "));
    EACH (const struct bucket, bucket, triage->buckets)
        fprintf(out, "  %5zu  %s\n         %s\n", bucket->traces.count,
                paint(style, colours[bucket->verdict], printable(describe_bucket(bucket))),
                printable(name_traces(bucket->traces, style.verbose)));
    LIST(const char) unreadable = {0};
    EACH (const struct trace_summary, summary, triage->unreadable)
        list_add(&unreadable, summary->trace);
    if (unreadable.count)
        fprintf(out, "  %5zu  unreadable\n         %s\n", unreadable.count,
                printable(name_traces(unreadable, style.verbose)));
}

void add_triage_json(json_t *json, const struct report *report)
{
    if (!report->triage)
        return;
    json_t *groups = json_array();
    json_t *unreadable = json_array();
    EACH (const struct bucket, bucket, report->triage->buckets)
        json_array_append_new(
            groups,
            json_pack("{s:s, s:s?, s:o, s:I, s:o}", "verdict", VERDICT_NAMES[bucket->verdict],
                      "code", bucket->code, "culprit", json_from_text(bucket->culprit), "count",
                      (json_int_t)bucket->traces.count, "traces", json_from_texts(bucket->traces)));
    EACH (const struct trace_summary, summary, report->triage->unreadable)
        json_array_append_new(unreadable,
                              json_pack("{s:o, s:o}", "trace", json_from_text(summary->trace),
                                        "error", json_from_text(summary->error)));
    json_object_set_new(json, "groups", groups);
    json_object_set_new(json, "unreadable", unreadable);
}
