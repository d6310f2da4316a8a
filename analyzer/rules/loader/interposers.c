/* Another library's wrapper around dlopen. glibc takes RUNPATH, RPATH and $ORIGIN from whoever
 * calls it, which is then the wrapper, so the real caller's own directories go unsearched. */
#include "findings/load_findings.h"

#include "base/arena.h"
#include "base/text.h"
#include "fixes/path_fixes.h"

/* One that lies behind the shim is never seen as the caller. */
static const struct object *wrapper_for(const struct facts *facts, const struct load *load)
{
    EACH (const struct object, object, facts->process->objects)
        if (!load->wrapper && object->requester.file->wraps_dlopen && !object->load &&
            object->mapped.order < load->when.order)
            return object;
    return load->wrapper;
}

struct expected_result {
    const struct object *wrapper, *caller;
    struct found found;
};

/* What the load would have found without the wrapper. An unknown caller may be any library. */
static struct expected_result rightful_answer(const struct facts *facts, const struct load *load)
{
    const struct object *wrapper = wrapper_for(facts, load);
    EACH (const struct object, caller, facts->process->objects) {
        if (!wrapper ||
            (load->caller ? caller != load->caller : caller->mapped.order > load->when.order))
            continue;
        struct found found = search_find(&facts->search, &caller->requester, load->name);
        if (found.file && !found.file->problem && (found.place.owner || contains(load->name, "$")))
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
    finding->code = "foreign-interposer";
    finding->summary =
        format("%s wraps dlopen, which keeps %s from finding its own %s", name,
               name_of_requester(facts, &expected.caller->requester), path_basename(file->path));
    add_evidence(finding, "wrapper", describe_file(wrapper->requester.file));
    add_evidence(finding, "asked by", describe_file(expected.caller->requester.file));
    add_evidence(
        finding, "missed",
        format("%s, by %s", describe_file(file), describe_search_entry(expected.found.place)));
    struct fix fixes[] = {fix_by_adding_dir(facts, goal, path_dirname(file->path)),
                          fix_by_dropping_preload(facts, goal, wrapper->requester.file)};
    if (fixes[0].summary)
        fixes[0].summary = format("run without %s, or %s", name, fixes[0].summary);
    /* One entry less is narrower than many more. */
    if (goal.other_dirs.count && fixes[1].confidence == CONFIDENCE_CHECKED)
        fixes[0].summary = NULL;
    finding->fix = best_fix(fixes, COUNT_OF(fixes));
    finding->fix.summary = or_else(finding->fix.summary, format("run without %s", name));
}

/* The first of the need's attempts that the wrapper spoiled. */
static struct expected_result spoiled_attempt(const struct facts *facts,
                                              const struct failed_load *failed)
{
    EACH (const struct load, load, failed->attempts) {
        bool found_nothing = load->error ? equal(load_error_subject(load->error), load->name) &&
                                               !parse_link_error(load->error).dependent
                                         : !failed->unmet.dependent;
        struct expected_result expected =
            is_unexplained(failed) && !load->is_start_up && found_nothing
                ? rightful_answer(facts, load)
                : (struct expected_result){0};
        if (expected.caller)
            return expected;
    }
    return (struct expected_result){0};
}

static void diagnose_failed_load(struct facts *facts, struct failed_load *failed,
                                 struct expected_result expected)
{
    /* A file that the caller ships, and failed to load, was not a mere probe. */
    if (exit_status_is_failure(facts->process->exit_status))
        failed->impact = IMPACT_CERTAIN;
    struct finding *finding = add_finding(facts, "foreign-interposer", severity_of(failed),
                                          time_of_failed_load(failed), NULL);
    struct fix_goal goal = {.family = family_of(failed->wanted), .failed = failed};
    const char *dir = path_dirname(expected.found.file->path);
    EACH (struct failed_load, other, facts->failed_loads) {
        const struct file *missed =
            other == failed ? NULL : spoiled_attempt(facts, other).found.file;
        if (!missed)
            continue;
        list_add(&goal.other_failed_loads, other);
        if (!equal(path_dirname(missed->path), dir))
            list_add_text_once(&goal.other_dirs, path_dirname(missed->path));
        fold_into(finding, other);
    }
    explain(facts, finding, expected, goal);
    mark_explained(facts, failed, finding);
}

void diagnose_interposers(struct facts *facts)
{
    /* One that did harm speaks for the rest. */
    for (enum impact impact = IMPACT_CERTAIN; impact != IMPACT_NONE; impact--) {
        EACH (struct failed_load, failed, facts->failed_loads) {
            struct expected_result expected = failed->impact == impact
                                                  ? spoiled_attempt(facts, failed)
                                                  : (struct expected_result){0};
            if (expected.caller)
                diagnose_failed_load(facts, failed, expected);
        }
    }
}

static bool blame_for(const struct facts *facts, struct finding *finding,
                      const struct object *object)
{
    const struct load *load = object->load;
    struct expected_result expected =
        load && load->caller ? rightful_answer(facts, load) : (struct expected_result){0};
    if (!expected.caller || is_same_file(expected.found.file, object->requester.file))
        return false;
    struct fix_goal goal = {.family = family_of(load->name), .loser = object->requester.file};
    list_add(&goal.winners, expected.found.file);
    const char *consequence = finding->summary;
    finding->evidence = (struct list){0};
    explain(facts, finding, expected, goal);
    add_evidence(finding, "instead", describe_file(object->requester.file));
    add_evidence(finding, "led to", consequence);
    return true;
}

bool blame_an_interposer(const struct facts *facts, struct finding *finding)
{
    struct list parts = loaded_parts_of(facts, finding->suspect.file);
    EACH (const struct object, part, parts)
        if (blame_for(facts, finding, part))
            return true;
    return false;
}
