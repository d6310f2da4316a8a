/* Splits a report into its ranks, and sums each up. */

#include <stdlib.h>

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "batch/ranks.h"
#include "diff/diff.h"
#include "findings/merge.h"
#include "findings/report.h"
#include "model/model.h"
#include "nvidia/libraries.h"
#include "trace/records.h"

struct lineage {
    const struct process *root;
    struct list processes;
    bool is_a_launcher; /* as torchrun is, though srun gave it a rank of its own */
};

static struct list lineages_of(const struct model *model)
{
    struct table by_process = {0};
    struct list all = {0};
    struct list ranks = {0};
    EACH (const struct process, process, model->processes) {
        if (!process->ranks)
            continue;
        struct lineage *lineage = table_get(&by_process, address_of(process->parent));
        if (!lineage || lineage->root->rank != process->rank ||
            lineage->root->ranks != process->ranks) {
            /* Rank 0 may start the others, and is one of them all the same. */
            if (lineage && lineage->root->ranks != process->ranks)
                lineage->is_a_launcher = true;
            list_add(&all, lineage = NEW(struct lineage, .root = process));
        }
        list_add(&lineage->processes, process);
        table_set(&by_process, address_of(process), lineage);
    }
    EACH (const struct lineage, lineage, all)
        list_add(&ranks, lineage->is_a_launcher ? NULL : lineage);
    return ranks;
}

bool has_ranks(const struct model *model)
{
    struct list lineages = lineages_of(model);
    const struct lineage *first = list_at(&lineages, 0);
    EACH (const struct lineage, lineage, lineages)
        if (lineage->root->rank != first->root->rank)
            return true;
    return false;
}

static json_t *trait_json(const struct fact *fact)
{
    const char *title = !fact->family                       ? NULL
                        : fact->family->id == FAMILY_DRIVER ? "libcuda"
                                                            : fact->family->title;
    const char *text = title ? format("loaded %s %s from %s", title, fact->identity, fact->location)
                             : format("%s: %s", fact->subject, fact->identity);
    return json_pack("[o, o, o, s?]", json_from_text(fact->subject), json_from_text(fact->identity),
                     json_from_text(text), title);
}

static const char *profile_of(const struct report *report, struct list processes,
                              struct list findings, struct exit_status exit_status)
{
    struct list facts = facts_of_processes(report->model, processes);
    json_t *identities = json_array();
    json_t *traits = json_array();
    bool has_cause = false;
    bool has_cuda = false;
    bool is_in_doubt = report->verdict == VERDICT_UNKNOWN && report->blind_spots.count;
    const char *unseen = is_in_doubt ? report->blind_spots.items[0] : NULL;
    EACH (const struct finding, finding, findings) {
        json_array_append_new(identities, json_from_text(identity_of(finding)));
        has_cause |= finding->severity == SEVERITY_CAUSE;
        is_in_doubt |= finding->makes_verdict_unknown;
    }
    EACH (const struct fact, fact, facts) {
        has_cuda |= fact->family != NULL;
        if (fact->kind >= DIFFERS_IN_DRIVER && fact->kind <= DIFFERS_IN_CUDA_LIBRARY)
            json_array_append_new(traits, trait_json(fact));
    }
    const char *failure =
        exit_status_is_failure(exit_status) ? describe_exit_status(exit_status) : NULL;
    if (report->model->trace->check)
        failure = report->is_ok ? NULL : "failed its check";
    json_t *json = json_pack("[o, o, o, o, i, b]", json_from_text(failure), json_from_text(unseen),
                             identities, traits,
                             has_cause     ? VERDICT_FAULT
                             : is_in_doubt ? VERDICT_UNKNOWN
                                           : VERDICT_CLEAN,
                             has_cuda);
    char *dumped = json_dumps(json, JSON_COMPACT);
    const char *text = format("%s", or_else(dumped, "[]"));
    free(dumped);
    json_decref(json);
    return text;
}

static struct list findings_worth_telling(const struct report *report)
{
    struct list findings = {0};
    EACH (const struct finding, finding, report->findings)
        list_add(&findings, finding->severity == SEVERITY_NOTE ? NULL : finding);
    return findings;
}

static struct member *whole_trace_as_member(const struct report *report, const struct process *root)
{
    const struct model *model = report->model;
    const struct run *run = model->trace->run;
    const struct event *start = root ? root->start : &(struct event){0};
    struct member *member =
        NEW(struct member, .rank = root ? root->rank : 0, .ranks = root ? root->ranks : 0,
            .host = start->host, .pid = start->pid, .started = start->started,
            .profile = profile_of(report, model->processes, findings_worth_telling(report),
                                  model->exit_status));
    if (run && !start->process) {
        member->rank = run->rank;
        member->ranks = run->ranks;
        member->host = run->host;
        member->pid = run->pid;
    }
    return member;
}

/* Lists of findings in their order, by the address of a lineage; under NULL, those of none. */
static struct table findings_by_lineage(struct list findings, struct list lineages)
{
    struct table by_process = {0};
    struct table by_lineage = {0};
    table_set(&by_lineage, address_of(NULL), NEW(struct list, 0));
    EACH (const struct lineage, lineage, lineages) {
        struct list *own = NEW(struct list, 0);
        table_set(&by_lineage, address_of(lineage), own);
        EACH (const struct process, process, lineage->processes)
            table_set(&by_process, address_of(process), own);
    }
    EACH (const struct finding, finding, findings) {
        bool is_claimed = false;
        EACH (const struct process, process, finding->processes) {
            struct list *own = table_get(&by_process, address_of(process));
            if (own && list_last(own) != finding)
                list_add(own, finding);
            is_claimed |= own != NULL;
        }
        if (!is_claimed)
            list_add(table_get(&by_lineage, address_of(NULL)), finding);
    }
    return by_lineage;
}

/* A script's other steps, or the launcher itself, may be what failed. */
static struct member *rest_as_member(const struct report *report, struct list unclaimed,
                                     struct exit_status exit_status)
{
    const struct process *first = report->model->processes.items[0];
    if (!unclaimed.count && !exit_status_is_failure(exit_status))
        return NULL;
    return NEW(struct member, .host = first->start->host, .pid = first->start->pid,
               .started = first->start->started,
               .profile = profile_of(report, (struct list){0}, unclaimed, exit_status));
}

struct list members_of(const struct report *report)
{
    const struct model *model = report->model;
    struct list lineages = lineages_of(model);
    struct list findings = findings_worth_telling(report);
    struct list members = {0};
    bool has_one_failed = false;
    if (!has_ranks(model)) {
        const struct lineage *only = list_last(&lineages);
        list_add(&members,
                 whole_trace_as_member(report, only ? only->root : list_at(&model->processes, 0)));
        return members;
    }
    struct table by_lineage = findings_by_lineage(findings, lineages);
    EACH (const struct lineage, lineage, lineages) {
        const struct process *root = lineage->root;
        const struct process *last = root;
        const struct list *own = table_get(&by_lineage, address_of(lineage));
        while (last->successor)
            last = last->successor;
        struct exit_status exit_status = last->live ? (struct exit_status){0} : last->exit_status;
        has_one_failed |= exit_status_is_failure(exit_status);
        list_add(&members,
                 NEW(struct member, .rank = root->rank, .ranks = root->ranks,
                     .host = root->start->host, .pid = root->start->pid,
                     .started = root->start->started,
                     .profile = profile_of(report, lineage->processes, *own, exit_status)));
    }
    const struct list *unclaimed = table_get(&by_lineage, address_of(NULL));
    list_add(&members,
             rest_as_member(report, *unclaimed,
                            has_one_failed ? (struct exit_status){0} : model->exit_status));
    return members;
}

static const char *text_at(const json_t *array, size_t index)
{
    const char *unicode = json_string_value(json_array_get(array, index));
    return unicode ? format("%s", bytes_from_unicode(unicode)) : NULL;
}

struct profile parse_profile(const char *text)
{
    enum { FAILURE, UNSEEN, FINDINGS, TRAITS, VERDICT, HAS_CUDA };
    json_t *json = json_loads(text, 0, NULL);
    const json_t *findings = json_array_get(json, FINDINGS);
    const json_t *traits = json_array_get(json, TRAITS);
    struct profile profile = {.failure = text_at(json, FAILURE),
                              .unseen = text_at(json, UNSEEN),
                              .verdict =
                                  (enum verdict)json_integer_value(json_array_get(json, VERDICT)),
                              .has_cuda = json_is_true(json_array_get(json, HAS_CUDA))};
    for (size_t i = 0; i < json_array_size(findings); i++)
        list_add(&profile.findings, text_at(findings, i));
    for (size_t i = 0; i < json_array_size(traits); i++) {
        const json_t *trait = json_array_get(traits, i);
        list_add(&profile.traits, NEW(struct trait, text_at(trait, 0), text_at(trait, 1),
                                      text_at(trait, 2), text_at(trait, 3)));
    }
    json_decref(json);
    return profile;
}
