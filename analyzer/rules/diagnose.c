/* Runs the rules over each process, and makes one report of their findings. */
#include "analysis/facts.h"

#include "base/arena.h"
#include "base/text.h"
#include "fixes/installers.h"
#include "rules/check/checks.h"

static enum effect effect_of_ending(const struct model *model, const struct process *process)
{
    struct ending ending = process->ending;
    /* If nobody whom we saw waited for it, the command's own end is the best guide. */
    if (ending.kind == ENDING_UNSEEN || ending.kind == ENDING_EXEC)
        ending = model->ending;
    /* A pool's worker hands its exception to the parent, and exits well. */
    bool is_worker = process->parent && equal(process->parent->program, process->program);
    if (is_worker && !ending_is_failure(ending) && process->parent->ending.kind == ENDING_EXIT)
        ending = process->parent->ending;
    if (ending_is_crash(ending) || ending.kind == ENDING_UNSEEN)
        return EFFECT_CRASH;
    return ending.kind == ENDING_EXIT && ending.number ? EFFECT_ERROR : EFFECT_FALLBACK;
}

/* The process went on after every cause but its last. */
static void assign_effects(const struct inquiry *inquiry)
{
    int64_t last = -1;
    EACH (const struct finding, finding, inquiry->findings)
        if (finding->severity == SEVERITY_CAUSE && finding->moment.order > last)
            last = finding->moment.order;
    EACH (struct finding, finding, inquiry->findings)
        if (finding->severity == SEVERITY_CAUSE)
            finding->effect = finding->moment.order == last
                                  ? effect_of_ending(inquiry->model, inquiry->process)
                                  : EFFECT_FALLBACK;
}

/* Exporting a variable is no use if a script then sets it, and a replay proves nothing about a
 * process that saw other files, or whose loads it does not reproduce. */
static void qualify_fix(const struct inquiry *inquiry, struct fix *fix)
{
    bool is_set_by_a_script = false;
    EACH (const struct setting, setting, fix->settings) {
        const char *setter = who_sets(inquiry->process, setting->name);
        if (setter)
            fix->summary = format("%s; change %s in `%s`, which sets or drops it", fix->summary,
                                  setting->name, setter);
        is_set_by_a_script |= setter != NULL;
    }
    if (is_set_by_a_script || inquiry->process->elsewhere || inquiry->replay_differs)
        fix->confidence = CONFIDENCE_SUGGESTED;
    if (!is_set_by_a_script)
        add_dockerfile_lines(&inquiry->model->trace->host, fix);
}

static struct list findings_for(const struct model *model, const struct process *process)
{
    /* Where several causes fit one failure, the earliest rule's is the one. */
    static void (*const rules[])(struct inquiry *) = {
        find_needs,         judge_driver,     weigh_needs,
        judge_interposers,  judge_posers,     judge_broken_libraries,
        judge_sublibraries, judge_symbols,    judge_missing_libraries,
        judge_requirements, judge_gpu_work,   find_deeper_causes,
        judge_conflicts,    judge_cpu_builds, judge_snapshot,
        judge_leftovers,    judge_replay,
    };
    struct inquiry inquiry = {
        .model = model, .process = process, .search = search_of(model, process)};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i](&inquiry);
    assign_effects(&inquiry);
    EACH (struct finding, finding, inquiry.findings) {
        qualify_fix(&inquiry, &finding->fix);
        finding->place = place_at(process, finding->moment);
    }
    return inquiry.findings;
}

/* Checking a fix replays every load, which a thousand like workers need not each pay for. */
static struct list findings_unless_known(const struct model *model, const struct process *process,
                                         struct table *by_conduct)
{
    const char *conduct = conduct_key(process);
    const struct list *known = table_get(by_conduct, conduct);
    struct list findings = known ? (struct list){0} : findings_for(model, process);
    for (size_t i = 0; known && i < known->count; i++) {
        struct finding *copy = arena_copy(known->items[i], sizeof *copy);
        copy->processes = (struct list){0};
        list_add(&copy->processes, process);
        list_add(&findings, copy);
    }
    if (!known)
        table_set(by_conduct, conduct, arena_copy(&findings, sizeof findings));
    return findings;
}

/* A fault of the driver's library may be why no GPU is found, and either why a demand is unmet. */
static int depth_of(const struct finding *finding)
{
    return equal(finding->code, "requirement-unmet") ? 2 : starts_with(finding->code, "device-");
}

int compare_findings(const void *a, const void *b)
{
    const struct finding *first = a;
    const struct finding *second = b;
    if (first->severity != second->severity)
        return (int)first->severity - (int)second->severity;
    if (first->is_asked_about != second->is_asked_about)
        return first->is_asked_about ? -1 : 1;
    if (first->effect != second->effect)
        return (int)first->effect - (int)second->effect;
    if (depth_of(first) != depth_of(second))
        return depth_of(first) - depth_of(second);
    return (first->rank > second->rank) - (first->rank < second->rank);
}

const char *identity_of(const struct finding *finding)
{
    struct list parts = {0};
    if (equal(finding->code, "driver-too-old"))
        return format("%s\n%s", finding->code, finding->fix.summary);
    list_add_all(&parts, finding->fix.commands);
    EACH (const struct setting, setting, finding->fix.settings)
        list_add(&parts, or_else(setting->value, setting->name));
    return format("%s\n%s", finding->code, parts.count ? join(parts, "\n") : finding->summary);
}

static struct list merged(struct list findings)
{
    struct list unique = {0};
    struct table by_identity = {0};
    struct table listed = {0};
    list_sort(&findings, compare_findings);
    EACH (struct finding, finding, findings) {
        const char *identity = identity_of(finding);
        struct finding *first = table_get(&by_identity, identity);
        const char *pair =
            format("%p %p", (void *)(first ? first : finding), list_at(&finding->processes, 0));
        bool is_listed = table_get(&listed, pair);
        table_set(&listed, pair, finding);
        if (!first) {
            table_set(&by_identity, identity, finding);
            list_add(&unique, finding);
        } else if (!is_listed) {
            list_add(&first->processes, list_at(&finding->processes, 0));
            /* A launcher may meet the same fault in code that is none of the user's. */
            if (finding->place && finding->place->path && !(first->place && first->place->path))
                first->place = finding->place;
        }
    }
    return unique;
}

/* Most processes of a script are tools that load nothing, and a fork's libraries are its parent's.
 */
static bool has_anything_to_judge(const struct process *process)
{
    EACH (const struct step, step, process->steps)
        if (equal(step->event->type, "dlsym") && !process->forked_from)
            return true;
    return process->live || process->loads.count || process->calls.count ||
           was_ended_by_the_loader(process) ||
           ((!process->forked_from || gave_up(process)) && has_cuda_mapped(process));
}

/* Every cause rests on what the disk or the machine lacks, which a lost record would mimic. */
static void doubt_causes(struct list findings)
{
    EACH (struct finding, finding, findings) {
        if (finding->severity != SEVERITY_CAUSE)
            continue;
        struct list evidence = {0};
        list_add_all(&evidence, finding->evidence);
        finding->evidence = evidence;
        finding->severity = SEVERITY_WARNING;
        finding->leaves_doubt = true;
        finding->fix.confidence = CONFIDENCE_SUGGESTED;
        add_evidence(finding, "caution", "the missing part of the trace may show another cause");
    }
}

const struct report *diagnose(const struct model *model)
{
    struct report *report = NEW(struct report, .model = model);
    struct list findings = {0};
    struct table by_conduct = {0};
    EACH (const struct process, process, model->processes)
        if (has_anything_to_judge(process))
            list_add_all(&findings, findings_unless_known(model, process, &by_conduct));
    if (model->trace->check)
        judge_check(report, &findings);
    if (model->trace->cut_short)
        doubt_causes(findings);
    for (size_t i = 0; i < findings.count; i++) {
        struct finding *finding = findings.items[i];
        const struct process *process = list_at(&finding->processes, 0);
        finding->rank = i;
        finding->is_asked_about = process && process->live && gave_up(process);
    }
    report->findings = merged(findings);

    bool is_in_doubt = find_blind_spots(report);
    bool has_cause = false;
    is_in_doubt |= model->trace->check && !report->is_ok;
    EACH (const struct finding, finding, report->findings) {
        has_cause |= finding->severity == SEVERITY_CAUSE;
        is_in_doubt |= finding->leaves_doubt;
    }
    report->verdict = has_cause ? VERDICT_FAULT : is_in_doubt ? VERDICT_UNKNOWN : VERDICT_CLEAN;
    return report;
}
