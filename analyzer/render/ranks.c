#include "render/ranks.h"

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "batch/rank_summary.h"
#include "batch/ranks.h"
#include "findings/report.h"
#include "render/style.h"
#include "trace/records.h"

enum { MAX_GROUPS_SHOWN = 20 };

/* NULL unless the report covers several ranks. */
static const struct ranks *ranks_of(const struct report *report)
{
    if (is_on_many_traces(report) || !has_several_ranks(report->model))
        return report->job_ranks;
    struct ranks job = group_ranks(summarize_ranks(report));
    return arena_copy(&job, sizeof job);
}

void render_ranks_head(FILE *out, const struct report *report, struct style style)
{
    const struct ranks *job = report->job_ranks;
    size_t fine = 0;
    size_t ranked = 0;
    EACH (const struct rank_summary, summary, job->summaries)
        ranked += summary->ranks != 0;
    EACH (const struct rank_group, group, job->groups)
        fine += group->is_fine ? group->summaries.count : 0;
    size_t others = job->summaries.count - ranked;
    const char *what =
        !ranked  ? counted(others, "run")
        : others ? format("%s and %s", counted(ranked, "rank"), counted(others, "other run"))
                 : counted(ranked, "rank");
    fprintf(out, "%s %s on %s: %s\n", paint(style, "1", "cudawhy:"), what,
            counted(job->hosts, "host"),
            fine == job->summaries.count
                ? "all the same, and no CUDA failure was seen"
                : format("%zu fine, %zu not", fine, job->summaries.count - fine));
}

void render_ranks(FILE *out, const struct report *report, struct style style)
{
    const struct ranks *job = ranks_of(report);
    if (!job ||
        (job->groups.count == 1 && ((const struct rank_group *)job->groups.items[0])->is_fine &&
         !report->job_ranks && !style.verbose))
        return;
    size_t count = job->groups.count;
    for (size_t i = 0; i < count && (i < MAX_GROUPS_SHOWN || style.verbose); i++) {
        const struct rank_group *group = job->groups.items[i];
        fprintf(out, "  %s: %s\n",
                paint(style, group->is_fine ? "32" : "1;31", printable(group->name)),
                printable(group->description));
    }
    if (count > MAX_GROUPS_SHOWN && !style.verbose)
        fprintf(out, "  and %zu more groups, which -v shows\n", count - MAX_GROUPS_SHOWN);
    EACH (const char, remark, job->remarks)
        fprintf(out, "  %s\n", printable(remark));
}

static json_t *group_json(const struct rank_group *group)
{
    json_t *summaries = json_array();
    EACH (const struct rank_summary, summary, group->summaries)
        json_array_append_new(
            summaries, json_pack("{s:o, s:o, s:I, s:o}", "rank",
                                 summary->ranks ? json_integer(summary->rank) : json_null(), "host",
                                 json_from_text(summary->host), "pid", (json_int_t)summary->pid,
                                 "trace", json_from_text(summary->trace)));
    return json_pack("{s:o, s:b, s:o, s:o}", "name", json_from_text(group->name), "fine",
                     group->is_fine, "description", json_from_text(group->description), "members",
                     summaries);
}

void add_ranks_json(json_t *json, const struct report *report)
{
    const struct ranks *job = ranks_of(report);
    if (!job)
        return;
    json_t *groups = json_array();
    EACH (const struct rank_group, group, job->groups)
        json_array_append_new(groups, group_json(group));
    json_object_set_new(json, "ranks", groups);
    EACH (const char, remark, job->remarks)
        json_array_append_new(json_object_get(json, "not_seen"), json_from_text(remark));
}
