#include "batch/triage.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "findings/culprits.h"

enum { MAX_NAMED = 3 };

const struct finding *main_finding(const struct report *report)
{
    const struct finding *first = list_at(&report->findings, 0);
    /* A warning that does not leave the verdict in doubt is not why it is unknown. */
    EACH (const struct finding, finding, report->findings)
        if (report->verdict == VERDICT_UNKNOWN && finding->makes_verdict_unknown)
            return finding;
    return first && first->severity != SEVERITY_NOTE ? first : NULL;
}

const char *grouping_key_of(const struct report *report)
{
    const struct finding *finding = main_finding(report);
    const char *culprit = finding ? name_culprit(report->model, finding) : NULL;
    if (!finding && report->verdict == VERDICT_UNKNOWN && report->model->trace->cut_short)
        culprit = "the trace is cut short";
    return format("%d %s %s", report->verdict, finding ? code_name(finding->code) : "",
                  or_else(culprit, ""));
}

const char *sender_of(const struct trace *trace)
{
    return format("%s %s %s", trace->is_redacted ? "redacted" : "", or_else(trace->host.user, ""),
                  or_else(trace->host.home, ""));
}

static struct bucket *bucket_for(const char *ticket)
{
    const char *code = ticket + strlen("0 ");
    const char *culprit = strchr(code, ' ') + 1;
    return NEW(struct bucket, .verdict = (enum verdict)leading_number(ticket),
               .code = *code == ' ' ? NULL : text_slice(code, (size_t)(culprit - 1 - code)),
               .culprit = *culprit ? culprit : NULL);
}

static int gravity(enum verdict verdict)
{
    return verdict == VERDICT_FAULT ? 2 : verdict == VERDICT_UNKNOWN;
}

static int compare_buckets(const void *a, const void *b)
{
    const struct bucket *first = a;
    const struct bucket *second = b;
    if (first->verdict != second->verdict)
        return gravity(second->verdict) - gravity(first->verdict);
    if (first->traces.count != second->traces.count)
        return first->traces.count > second->traces.count ? -1 : 1;
    int order = strcmp(or_else(first->code, "~"), or_else(second->code, "~"));
    return order ? order : strverscmp(or_else(first->culprit, ""), or_else(second->culprit, ""));
}

struct queue triage_summaries(struct list tickets)
{
    struct queue queue = {.count = tickets.count};
    struct table by_text = {0};
    EACH (const struct trace_summary, ticket, tickets) {
        struct bucket *bucket = ticket->text ? table_get(&by_text, ticket->text) : NULL;
        if (!bucket && ticket->text) {
            list_add(&queue.buckets, bucket = bucket_for(ticket->text));
            table_set(&by_text, ticket->text, bucket);
        }
        if (bucket)
            list_add(&bucket->traces, ticket->trace);
        else
            list_add(&queue.unreadable, ticket);
        enum verdict verdict = bucket ? bucket->verdict : VERDICT_UNKNOWN;
        queue.verdict = gravity(verdict) > gravity(queue.verdict) ? verdict : queue.verdict;
    }
    list_sort(&queue.buckets, compare_buckets);
    return queue;
}

const char *name_traces(struct list traces, bool all)
{
    struct list named = traces;
    named.count = all || traces.count <= MAX_NAMED ? traces.count : MAX_NAMED;
    return format("%s%s", join(named, ", "),
                  named.count < traces.count ? format(" and %zu more", traces.count - named.count)
                                             : "");
}
