/* Another library's wrapper around dlopen. glibc takes RUNPATH, RPATH and $ORIGIN from whoever
 * calls it, which is then the wrapper, so the real caller's own folders go unsearched. */
#include "findings/load_findings.h"

#include "base/arena.h"
#include "base/text.h"
#include "fixes/path_fixes.h"

/* One that lies behind the shim is never seen as the caller. */
static const struct object *wrapper_for(const struct inquiry *inquiry, const struct load *load)
{
    EACH (const struct object, object, inquiry->process->objects)
        if (!load->wrapper && object->asker.file->wraps_dlopen && !object->load &&
            object->mapped.order < load->moment.order)
            return object;
    return load->wrapper;
}

struct rightful {
    const struct object *wrapper, *caller;
    struct found found;
};

/* What the load would have found without the wrapper. An unknown caller may be any library. */
static struct rightful rightful_answer(const struct inquiry *inquiry, const struct load *load)
{
    const struct object *wrapper = wrapper_for(inquiry, load);
    EACH (const struct object, caller, inquiry->process->objects) {
        if (!wrapper ||
            (load->caller ? caller != load->caller : caller->mapped.order > load->moment.order))
            continue;
        struct found found = search_find(&inquiry->search, &caller->asker, load->name);
        if (found.file && !found.file->problem && (found.place.owner || contains(load->name, "$")))
            return (struct rightful){wrapper, caller, found};
    }
    return (struct rightful){0};
}

static void explain(const struct inquiry *inquiry, struct finding *finding,
                    struct rightful rightful, struct aim aim)
{
    const struct object *wrapper = rightful.wrapper;
    const struct file *file = rightful.found.file;
    const char *name = path_name(wrapper->path);
    finding->code = "foreign-interposer";
    finding->summary =
        format("%s wraps dlopen, which keeps %s from finding its own %s", name,
               name_of_asker(inquiry, &rightful.caller->asker), path_name(file->path));
    add_evidence(finding, "wrapper", describe_file(wrapper->asker.file));
    add_evidence(finding, "asked by", describe_file(rightful.caller->asker.file));
    add_evidence(finding, "missed",
                 format("%s, by %s", describe_file(file), describe_place(rightful.found.place)));
    struct fix fixes[] = {fix_by_adding_folder(inquiry, aim, path_folder(file->path)),
                          fix_by_dropping_preload(inquiry, aim, wrapper->asker.file)};
    if (fixes[0].summary)
        fixes[0].summary = format("run without %s, or %s", name, fixes[0].summary);
    /* One entry less is narrower than many more. */
    if (aim.other_folders.count && fixes[1].confidence == CONFIDENCE_CHECKED)
        fixes[0].summary = NULL;
    finding->fix = best_fix(fixes, COUNT_OF(fixes));
    finding->fix.summary = or_else(finding->fix.summary, format("run without %s", name));
}

/* The first of the need's attempts that the wrapper spoiled. */
static struct rightful spoiled_attempt(const struct inquiry *inquiry, const struct need *need)
{
    EACH (const struct load, load, need->attempts) {
        bool found_nothing = load->error ? equal(load_error_subject(load->error), load->name) &&
                                               !parse_link_error(load->error).needer
                                         : !need->lack.needer;
        struct rightful rightful = is_open(need) && !load->is_start_up && found_nothing
                                       ? rightful_answer(inquiry, load)
                                       : (struct rightful){0};
        if (rightful.caller)
            return rightful;
    }
    return (struct rightful){0};
}

static void judge_need(struct inquiry *inquiry, struct need *need, struct rightful rightful)
{
    /* A file that the caller ships, and failed to load, was not a mere probe. */
    if (ending_is_failure(inquiry->process->ending))
        need->harm = HARM_DONE;
    struct finding *finding =
        add_finding(inquiry, "foreign-interposer", severity_of(need), moment_of_need(need), NULL);
    struct aim aim = {.family = family_of(need->wanted), .need = need};
    const char *folder = path_folder(rightful.found.file->path);
    EACH (struct need, other, inquiry->needs) {
        const struct file *missed =
            other == need ? NULL : spoiled_attempt(inquiry, other).found.file;
        if (!missed)
            continue;
        list_add(&aim.other_needs, other);
        if (!equal(path_folder(missed->path), folder))
            list_add_text_once(&aim.other_folders, path_folder(missed->path));
        fold_into(finding, other);
    }
    explain(inquiry, finding, rightful, aim);
    close_need(inquiry, need, finding);
}

void judge_interposers(struct inquiry *inquiry)
{
    /* One that did harm speaks for the rest. */
    for (enum harm harm = HARM_DONE; harm != HARM_NONE; harm--) {
        EACH (struct need, need, inquiry->needs) {
            struct rightful rightful =
                need->harm == harm ? spoiled_attempt(inquiry, need) : (struct rightful){0};
            if (rightful.caller)
                judge_need(inquiry, need, rightful);
        }
    }
}

static bool blame_for(const struct inquiry *inquiry, struct finding *finding,
                      const struct object *object)
{
    const struct load *load = object->load;
    struct rightful rightful =
        load && load->caller ? rightful_answer(inquiry, load) : (struct rightful){0};
    if (!rightful.caller || is_same_file(rightful.found.file, object->asker.file))
        return false;
    struct aim aim = {.family = family_of(load->name), .loser = object->asker.file};
    list_add(&aim.winners, rightful.found.file);
    const char *consequence = finding->summary;
    finding->evidence = (struct list){0};
    explain(inquiry, finding, rightful, aim);
    add_evidence(finding, "instead", describe_file(object->asker.file));
    add_evidence(finding, "led to", consequence);
    return true;
}

bool blame_an_interposer(const struct inquiry *inquiry, struct finding *finding)
{
    struct list parts = loaded_kin_of(inquiry, finding->suspect.file);
    EACH (const struct object, part, parts)
        if (blame_for(inquiry, finding, part))
            return true;
    return false;
}
