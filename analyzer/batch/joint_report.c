#include "batch/joint_report.h"

#include "base/arena.h"
#include "base/messages.h"
#include "base/text.h"
#include "batch/many_traces.h"
#include "batch/ranks.h"
#include "batch/triage.h"
#include "findings/merge.h"
#include "findings/report.h"
#include "model/model.h"
#include "rules/diagnose.h"

/* Only so many traces are opened again, for the findings that they stand for. */
enum { MAX_REOPENED = 12 };
/* Within which a job may have been started again. */
enum { SECONDS_OF_A_JOB = 24 * 3600 };

struct examples {
    struct many_traces traces;
    struct table reports; /* by path */
};

static const struct report *example_in(struct examples *examples, const char *path)
{
    const struct model *model = NULL;
    if (!table_get(&examples->reports, path) && examples->reports.count < MAX_REOPENED &&
        (model = open_among(&examples->traces, path).model))
        table_set(&examples->reports, path, diagnose(model));
    return table_get(&examples->reports, path);
}

static void add_example(struct report *report, const struct report *own,
                        const struct finding *finding, const char *who)
{
    struct finding *copy = arena_copy(finding, sizeof *copy);
    copy->ranks = who;
    copy->model = own->model;
    copy->rank = report->findings.count;
    list_add(&report->findings, copy);
}

/* Both return the number of findings that are left out. */
static size_t add_findings_of_ranks(struct joint_report *joint, struct examples *examples)
{
    struct report *report = &joint->report;
    struct list shared = shared_findings(report->fleet->members);
    size_t left_out = 0;
    EACH (const struct shared_finding, finding, shared) {
        const struct member *first = finding->members.items[0];
        const struct report *own = example_in(examples, first->trace);
        for (size_t i = 0; own && i < own->findings.count; i++)
            if (equal(identity_of(own->findings.items[i]), finding->identity))
                add_example(report, own, own->findings.items[i], name_members(finding->members));
        left_out += !own;
        joint->example = or_else(joint->example, first->trace);
    }
    list_sort(&report->findings, compare_findings);
    return left_out;
}

static size_t add_findings_of_buckets(struct report *report, struct examples *examples)
{
    size_t left_out = 0;
    EACH (const struct bucket, bucket, report->queue->buckets) {
        const char *first = bucket->traces.items[0];
        const struct report *own = bucket->code ? example_in(examples, first) : NULL;
        size_t others = bucket->traces.count - 1;
        if (own && main_finding(own))
            add_example(report, own, main_finding(own),
                        others ? format("%s, and %zu more like it", first, others) : first);
        left_out += bucket->code && !own;
    }
    return left_out;
}

/* NULL unless they all have the same. */
static const char *only_sender(struct list tickets)
{
    const char *sender = NULL;
    EACH (const struct trace_summary, ticket, tickets) {
        if (sender && ticket->sender && !equal(sender, ticket->sender))
            return NULL;
        sender = or_else(sender, ticket->sender);
    }
    return sender;
}

/* Tickets may have ranks too. But a job is one person's, and repeats a rank only in a restart. */
static bool are_of_one_job(const struct many_traces *traces)
{
    const char *sender = only_sender(traces->tickets);
    struct table ranks = {0};
    struct table without_a_rank = {0};
    struct table with_one = {0};
    size_t ranked = 0;
    int64_t first = INT64_MAX;
    int64_t last = 0;
    EACH (const struct member, member, traces->members) {
        bool has_a_rank = member->ranks > 1;
        ranked += has_a_rank;
        first = member->started && member->started < first ? member->started : first;
        last = member->started > last ? member->started : last;
        table_set(has_a_rank ? &with_one : &without_a_rank, member->trace, member);
        if (has_a_rank && !table_get_number(&ranks, member->rank))
            table_set(&ranks, format("%ld", member->rank), member);
    }
    bool may_be_a_restart = !starts_with(sender, "redacted") &&
                            microseconds_between(first, last) < SECONDS_OF_A_JOB * 1e6;
    return sender && ranks.count && with_one.count >= without_a_rank.count &&
           (ranks.count > 1 || !without_a_rank.count) &&
           (ranks.count * 2 > ranked || may_be_a_restart);
}

struct joint_report report_jointly(struct list paths, bool by_cause)
{
    struct examples examples = {.traces = read_many_traces(paths)};
    struct queue queue = triage_summaries(examples.traces.tickets);
    struct joint_report joint = {
        .report = {.verdict = queue.verdict, .queue = arena_copy(&queue, sizeof queue)}};
    struct report *report = &joint.report;
    EACH (const struct trace_summary, ticket, queue.unreadable)
        complain(ticket->error);
    if (!queue.buckets.count)
        return joint;
    if (!by_cause && are_of_one_job(&examples.traces)) {
        struct ranks fleet = fold_ranks(examples.traces.members);
        report->fleet = arena_copy(&fleet, sizeof fleet);
        report->verdict = fleet.verdict == VERDICT_CLEAN && queue.unreadable.count ? VERDICT_UNKNOWN
                                                                                   : fleet.verdict;
    }
    size_t left_out = report->fleet ? add_findings_of_ranks(&joint, &examples)
                                    : add_findings_of_buckets(report, &examples);
    if (report->fleet && !joint.example)
        joint.example = ((const struct member *)report->fleet->members.items[0])->trace;
    const struct bucket *first = queue.buckets.items[0];
    report->model =
        open_among(&examples.traces, or_else(joint.example, first->traces.items[0])).model;
    if (left_out)
        list_add(&report->blind_spots,
                 format("%zu more findings are not shown; report on a single trace for its own",
                        left_out));
    if (report->fleet && queue.unreadable.count)
        list_add(&report->blind_spots,
                 format("%zu of the traces could not be read, such as %s", queue.unreadable.count,
                        ((const struct trace_summary *)queue.unreadable.items[0])->trace));
    return joint;
}
