/* Another library wraps dlopen. glibc takes RUNPATH, RPATH and $ORIGIN from the caller of dlopen,
 * which is then the wrapper, so the real caller's own directories are not searched. */
#include "rules/rule.h"

#include "analysis/failed_load.h"
#include "analysis/libraries.h"
#include "base/arena.h"
#include "base/text.h"
#include "findings/conclusions.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "findings/load_findings.h"
#include "fixes/path_fixes.h"
#include "loader/disk.h"
#include "loader/errors.h"
#include "loader/search.h"
#include "model/exit_status.h"
#include "nvidia/libraries.h"
#include "rules/loader/interposer_findings.h"

/* A wrapper that comes after the shim in the look-up order is never recorded as the caller. */
static const struct object *wrapper_for(const struct facts *facts, const struct load *load)
{
    EACH (const struct object, object, facts->process->objects)
        if (!load->wrapper && object->requester.file->wraps_dlopen && !object->load &&
            object->mapped.order < load->when.order)
            return object;
    return load->wrapper;
}

/* What a load would have found without the wrapper. */
struct expected_result {
    const struct object *wrapper, *caller; /* NULL if the wrapper made no difference */
    struct found found;
};

/* If the caller is not known, it may be any library that was loaded by then. */
static struct expected_result result_without_wrapper(const struct facts *facts,
                                                     const struct load *load)
{
    const struct object *wrapper = wrapper_for(facts, load);
    EACH (const struct object, caller, facts->process->objects) {
        if (!wrapper ||
            (load->caller ? caller != load->caller : caller->mapped.order > load->when.order))
            continue;
        struct found found = search_find(&facts->search, &caller->requester, load->name);
        if (found.file && !found.file->problem && (found.entry.owner || contains(load->name, "$")))
            return (struct expected_result){wrapper, caller, found};
    }
    return (struct expected_result){0};
}

static void explain(const struct facts *facts, struct finding *finding,
                    struct expected_result expected, struct fix_goal goal)
{
    const struct object *wrapper = expected.wrapper;
    const struct file *file = expected.found.file;
    const char *name = path_basename(wrapper->path);

    finding->summary =
        format("%s wraps dlopen, which stops %s from finding its own %s", name,
               name_of_requester(facts, &expected.caller->requester), path_basename(file->path));
    add_evidence(finding, "wrapper", describe_file(wrapper->requester.file));
    add_evidence(finding, "requested by", describe_file(expected.caller->requester.file));
    add_evidence(
        finding, "missed",
        format("%s, by %s", describe_file(file), describe_search_entry(expected.found.entry)));
    struct fix fixes[] = {fix_by_adding_dir(facts, goal, path_dirname(file->path)),
                          fix_by_dropping_preload(facts, goal, wrapper->requester.file)};
    if (fixes[0].summary)
        fixes[0].summary = format("run without %s, or %s", name, fixes[0].summary);
    /* Removing one preload is a smaller change than adding several directories. */
    if (goal.other_dirs.count && fixes[1].confidence == CONFIDENCE_CHECKED)
        fixes[0].summary = NULL;
    finding->fix = best_fix(fixes, COUNT_OF(fixes));
    if (!finding->fix.summary)
        finding->fix = fix_by_removing_interposer(facts, wrapper);
}

/* For the first attempt that failed because of the wrapper. */
static struct expected_result first_misdirected_attempt(const struct facts *facts,
                                                        const struct failed_load *failed)
{
    EACH (const struct load, load, failed->attempts) {
        bool found_nothing = load->error ? equal(load_error_subject(load->error), load->name) &&
                                               !parse_link_error(load->error).dependent
                                         : !failed->unmet.dependent;
        struct expected_result expected = !load->is_start_up && found_nothing
                                              ? result_without_wrapper(facts, load)
                                              : (struct expected_result){0};
        if (expected.caller)
            return expected;
    }
    return (struct expected_result){0};
}

struct finding *diagnose_foreign_interposer(const struct facts *facts,
                                            const struct failure *failure)
{
    const struct failed_load *failed = failure->load;
    struct expected_result expected = first_misdirected_attempt(facts, failed);
    if (!expected.caller)
        return NULL;
    /* The caller ships this file, so failing to load it was not a mere probe. */
    enum severity severity =
        exit_status_is_failure(facts->process->exit_status) ? SEVERITY_CAUSE : severity_of(failed);
    struct finding *finding =
        new_finding(facts, CODE_FOREIGN_INTERPOSER, severity, time_of_failed_load(failed), NULL);
    struct fix_goal goal = {.family = family_of(failed->wanted), .failed = failed};
    const char *dir = path_dirname(expected.found.file->path);
    EACH (const struct failed_load, other, facts->failed_loads) {
        const struct file *missed = other != failed && is_unexplained_load(failure->so_far, other)
                                        ? first_misdirected_attempt(facts, other).found.file
                                        : NULL;
        if (!missed)
            continue;
        /* One finding covers them all, and is about the load with the most impact. */
        if (other->impact > failed->impact)
            return NULL;
        list_add(&goal.other_failed_loads, other);
        if (!equal(path_dirname(missed->path), dir))
            list_add_text_once(&goal.other_dirs, path_dirname(missed->path));
        cover_load(finding, other);
    }
    finding->explains.replay_mismatch = true;
    explain(facts, finding, expected, goal);
    return finding;
}

static struct finding *report_wrong_copy(const struct facts *facts, const struct finding *shallow,
                                         const struct object *object)
{
    const struct load *load = object->load;
    struct expected_result expected =
        load && load->caller ? result_without_wrapper(facts, load) : (struct expected_result){0};
    if (!expected.caller || is_same_file(expected.found.file, object->requester.file))
        return NULL;
    struct fix_goal goal = {.family = family_of(load->name), .loser = object->requester.file};
    list_add(&goal.winners, expected.found.file);
    struct finding *finding = new_refined_finding(shallow, CODE_FOREIGN_INTERPOSER);
    explain(facts, finding, expected, goal);
    add_evidence(finding, "got instead", describe_file(object->requester.file));
    return finding;
}

struct finding *diagnose_loaded_by_interposer(const struct facts *facts,
                                              const struct failure *failure)
{
    LIST(const struct object) parts = loaded_parts_of(facts, failure->finding->suspect.file);
    EACH (const struct object, part, parts) {
        struct finding *finding = report_wrong_copy(facts, failure->finding, part);
        if (finding)
            return finding;
    }
    return NULL;
}
