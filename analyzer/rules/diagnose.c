/* Runs the rules over each process, and makes one report of their findings. */
#include "analysis/facts.h"

#include "base/arena.h"
#include "base/text.h"
#include "fixes/installers.h"
#include "rules/check/checks.h"

static enum effect effect_of_exit_status(const struct model *model, const struct process *process)
{
    struct exit_status exit_status = process->exit_status;
    /* If nobody whom we saw waited for it, the command's own end is the best guide. */
    if (exit_status.kind == EXIT_UNSEEN || exit_status.kind == EXIT_BY_EXEC)
        exit_status = model->exit_status;
    /* A pool's worker hands its exception to the parent, and exits well. */
    bool is_worker = process->parent && equal(process->parent->program, process->program);
    if (is_worker && !exit_status_is_failure(exit_status) &&
        process->parent->exit_status.kind == EXIT_WITH_CODE)
        exit_status = process->parent->exit_status;
    if (exit_status_is_crash(exit_status) || exit_status.kind == EXIT_UNSEEN)
        return EFFECT_CRASH;
    return exit_status.kind == EXIT_WITH_CODE && exit_status.number ? EFFECT_ERROR
                                                                    : EFFECT_FALLBACK;
}

/* The process went on after every cause but its last. */
static void assign_effects(const struct facts *facts)
{
    int64_t last = -1;
    EACH (const struct finding, finding, facts->findings)
        if (finding->severity == SEVERITY_CAUSE && finding->when.order > last)
            last = finding->when.order;
    EACH (struct finding, finding, facts->findings)
        if (finding->severity == SEVERITY_CAUSE)
            finding->effect = finding->when.order == last
                                  ? effect_of_exit_status(facts->model, facts->process)
                                  : EFFECT_FALLBACK;
}

/* Exporting a variable is no use if a script then sets it, and a replay proves nothing about a
 * process that saw other files, or whose loads it does not reproduce. */
static void qualify_fix(const struct facts *facts, struct fix *fix)
{
    bool is_set_by_a_script = false;
    EACH (const struct setting, setting, fix->settings) {
        const char *setter = who_sets(facts->process, setting->name);
        if (setter)
            fix->summary = format("%s; change %s in `%s`, which sets or drops it", fix->summary,
                                  setting->name, setter);
        is_set_by_a_script |= setter != NULL;
    }
    if (is_set_by_a_script || facts->process->elsewhere || facts->replay_differs)
        fix->confidence = CONFIDENCE_SUGGESTED;
    if (!is_set_by_a_script)
        add_dockerfile_lines(&facts->model->trace->host, fix);
}

static struct list findings_for(const struct model *model, const struct process *process)
{
    /* Where several causes fit one failure, the earliest rule's is the one. */
    static void (*const rules[])(struct facts *) = {
        find_failed_loads,
        diagnose_driver,
        classify_impact,
        diagnose_interposers,
        diagnose_soname_mismatches,
        diagnose_broken_libraries,
        diagnose_sublibraries,
        diagnose_symbols,
        diagnose_missing_libraries,
        diagnose_requirements,
        diagnose_gpu_work,
        find_deeper_causes,
        diagnose_conflicts,
        diagnose_cpu_builds,
        diagnose_snapshot,
        diagnose_leftovers,
        diagnose_replay,
    };
    struct facts facts = {.model = model, .process = process, .search = search_of(model, process)};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i](&facts);
    assign_effects(&facts);
    EACH (struct finding, finding, facts.findings) {
        qualify_fix(&facts, &finding->fix);
        finding->place = python_location_at(process, finding->when);
    }
    return facts.findings;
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
static bool has_anything_to_diagnose(const struct process *process)
{
    EACH (const struct step, step, process->steps)
        if (step->event->type == EVENT_DLSYM && !process->forked_from)
            return true;
    return process->live || process->loads.count || process->calls.count ||
           was_ended_by_the_loader(process) ||
           ((!process->forked_from || exited_with_failure(process)) && has_cuda_mapped(process));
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
        finding->makes_verdict_unknown = true;
        finding->fix.confidence = CONFIDENCE_SUGGESTED;
        add_evidence(finding, "caution", "the missing part of the trace may show another cause");
    }
}

const struct report *diagnose(const struct model *model)
{
    struct report *report = NEW(struct report, .model = model);
    struct list findings = {0};
    EACH (const struct process, process, model->processes)
        if (has_anything_to_diagnose(process))
            list_add_all(&findings, findings_for(model, process));
    if (model->trace->check)
        diagnose_check(report, &findings);
    if (model->trace->cut_short)
        doubt_causes(findings);
    for (size_t i = 0; i < findings.count; i++) {
        struct finding *finding = findings.items[i];
        const struct process *process = list_at(&finding->processes, 0);
        finding->rank = i;
        finding->is_asked_about = process && process->live && exited_with_failure(process);
    }
    report->findings = merged(findings);

    bool is_in_doubt = find_blind_spots(report);
    bool has_cause = false;
    is_in_doubt |= model->trace->check && !report->is_ok;
    EACH (const struct finding, finding, report->findings) {
        has_cause |= finding->severity == SEVERITY_CAUSE;
        is_in_doubt |= finding->makes_verdict_unknown;
    }
    report->verdict = has_cause ? VERDICT_FAULT : is_in_doubt ? VERDICT_UNKNOWN : VERDICT_CLEAN;
    return report;
}
