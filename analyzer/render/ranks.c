/* The ranks of a job, as text and as JSON. */
#include "render/render.h"

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "batch/ranks.h"

enum { MAX_GROUPS_SHOWN = 20 };

/* NULL if the report is on one rank, or on none. */
static const struct ranks *fleet_of(const struct report *report)
{
    if (is_on_many_traces(report) || !has_ranks(report->model))
        return report->fleet;
    struct ranks fleet = fold_ranks(members_of(report));
    return arena_copy(&fleet, sizeof fleet);
}

void render_fleet_head(FILE *out, const struct report *report, struct style style)
{
    const struct ranks *fleet = report->fleet;
    size_t fine = 0;
    size_t ranked = 0;
    EACH (const struct member, member, fleet->members)
        ranked += member->ranks != 0;
    EACH (const struct group, group, fleet->groups)
        fine += group->is_fine ? group->members.count : 0;
    size_t others = fleet->members.count - ranked;
    const char *what =
        !ranked  ? counted(others, "run")
        : others ? format("%s and %s", counted(ranked, "rank"), counted(others, "other run"))
                 : counted(ranked, "rank");
    fprintf(out, "%s %s on %s: %s\n", paint(style, "1", "cudawhy:"), what,
            counted(fleet->hosts, "host"),
            fine == fleet->members.count
                ? "all alike, and no CUDA failure was seen"
                : format("%zu fine, %zu not", fine, fleet->members.count - fine));
}

void render_ranks(FILE *out, const struct report *report, struct style style)
{
    const struct ranks *fleet = fleet_of(report);
    if (!fleet ||
        (fleet->groups.count == 1 && ((const struct group *)fleet->groups.items[0])->is_fine &&
         !report->fleet && !style.verbose))
        return;
    size_t count = fleet->groups.count;
    for (size_t i = 0; i < count && (i < MAX_GROUPS_SHOWN || style.verbose); i++) {
        const struct group *group = fleet->groups.items[i];
        fprintf(out, "  %s: %s\n",
                paint(style, group->is_fine ? "32" : "1;31", printable(group->name)),
                printable(group->description));
    }
    if (count > MAX_GROUPS_SHOWN && !style.verbose)
        fprintf(out, "  and %zu more groups, which -v shows\n", count - MAX_GROUPS_SHOWN);
    EACH (const char, gap, fleet->gaps)
        fprintf(out, "  %s\n", printable(gap));
}

static json_t *group_json(const struct group *group)
{
    json_t *members = json_array();
    EACH (const struct member, member, group->members)
        json_array_append_new(
            members, json_pack("{s:o, s:o, s:I, s:o}", "rank",
                               member->ranks ? json_integer(member->rank) : json_null(), "host",
                               json_from_text(member->host), "pid", (json_int_t)member->pid,
                               "trace", json_from_text(member->trace)));
    return json_pack("{s:o, s:b, s:o, s:o}", "name", json_from_text(group->name), "fine",
                     group->is_fine, "description", json_from_text(group->description), "members",
                     members);
}

void add_ranks_json(json_t *json, const struct report *report)
{
    const struct ranks *fleet = fleet_of(report);
    if (!fleet)
        return;
    json_t *groups = json_array();
    EACH (const struct group, group, fleet->groups)
        json_array_append_new(groups, group_json(group));
    json_object_set_new(json, "ranks", groups);
    EACH (const char, gap, fleet->gaps)
        json_array_append_new(json_object_get(json, "not_seen"), json_from_text(gap));
}
