#include "fixes/path_check.h"

#include "analysis/owners.h"
#include "analysis/releases.h"
#include "analysis/rerun.h"
#include "base/arena.h"
#include "base/text.h"

enum { MOST_OTHER_PROCESSES = 128 };

static bool is_aimed_at(struct aim aim, const struct file *file)
{
    return (aim.family && family_of(file->path) == aim.family) ||
           (aim.loser && equal(soname_of(aim.loser), soname_of(file)));
}

/* An environment's own CUDA libraries are the ones that its packages were made for. */
static bool is_homecoming(const struct inquiry *inquiry, const struct file *file)
{
    return inquiry->model->trace->host.symbols_compared && family_of(file->path) &&
           !is_in_family(file->path, FAMILY_DRIVER) &&
           is_in_environment(inquiry, file->package_root);
}

static const char *newly_broken(struct aim aim, const struct rerun *before,
                                const struct rerun *after)
{
    EACH (const char, name, after->failures) {
        /* With no driver to take its place, losing the stub is still the point. */
        bool may_go = is_in_family(name, FAMILY_DRIVER) && family_of(name) == aim.family;
        if (!may_go && !list_has_text(before->failures, name))
            return format("%s would then not be found", path_name(name));
    }
    EACH (const struct misfit, misfit, after->misfits) {
        bool is_old = false;
        EACH (const struct misfit, old, before->misfits)
            is_old |= old->gap == misfit->gap;
        if (!is_old)
            return format("%s would then lack %s", misfit->library->path,
                          or_else(misfit->gap->symbol, or_else(misfit->gap->version, "")));
    }
    return NULL;
}

static const char *newly_moved(const struct inquiry *inquiry, struct aim aim,
                               const struct rerun *before, const struct rerun *after)
{
    EACH (const struct asker, asker, after->loaded.askers) {
        const struct file *file = asker->file;
        const struct file *old = loaded_file(&before->loaded, soname_of(file));
        if (loaded_file(&before->loaded, identity_of_file(file)) || is_aimed_at(aim, file))
            continue;
        if (is_in_family(file->path, FAMILY_DRIVER) && !is_usable_copy(file))
            return format("%s would then be taken for the driver", file->path);
        if (old && !loaded_file(&after->loaded, identity_of_file(old)) &&
            !is_homecoming(inquiry, file))
            return format("this also changes where %s comes from", path_name(old->path));
    }
    return NULL;
}

static const char *side_effect_on(const struct inquiry *inquiry, struct aim aim,
                                  const struct process *process, const struct rerun *after)
{
    struct search search = search_of(inquiry->model, process);
    struct rerun before = rerun_process(process, &search);
    return or_else(newly_broken(aim, &before, after), newly_moved(inquiry, aim, &before, after));
}

/* The variable reaches every program of the job, down to the shell. */
static const char *side_effect_elsewhere(const struct inquiry *inquiry, struct aim aim,
                                         const struct search *changed)
{
    const char *own = loading_key(inquiry->process);
    struct list others = {0};
    EACH (const struct kind_of_process, kind, inquiry->model->kinds) {
        if (equal(kind->library_path, inquiry->search.library_path) &&
            !equal(kind->loading_key, own))
            list_add(&others, kind->process);
        if (others.count >= MOST_OTHER_PROCESSES)
            return "the job has too many kinds of process to check them all";
    }
    EACH (const struct process, process, others) {
        struct search search = search_of(inquiry->model, process);
        search.library_path = changed->library_path;
        search.preloads = changed->preloads;
        struct rerun after = rerun_process(process, &search);
        const char *effect = side_effect_on(inquiry, aim, process, &after);
        if (effect)
            return format("%s, for %s", effect, process_name(process));
    }
    return NULL;
}

/* A run that failed early may not have come to load it yet. */
static const char *effect_on_the_driver(const struct inquiry *inquiry, struct aim aim,
                                        const struct search *changed)
{
    const struct file *before = search_find(&inquiry->search, NULL, "libcuda.so.1").file;
    const struct file *after = search_find(changed, NULL, "libcuda.so.1").file;
    if (!before || !is_usable_copy(before) || is_same_file(before, after) ||
        is_aimed_at(aim, before))
        return NULL;
    return format("the driver, %s, would then %s", before->path,
                  after ? "give way to another" : "not be found");
}

static bool is_met(const struct rerun *rerun, const struct need *need)
{
    struct replay replay = rerun_of_need(rerun, need);
    EACH (const struct misfit, misfit, replay.misfits)
        if (!misfit->gap->symbol || is_same_file(misfit->library, need->lack.library))
            return false;
    return replay.library;
}

static bool has_a_mix(struct aim aim, const struct rerun *rerun, const struct inquiry *inquiry)
{
    struct list parts = {0};
    EACH (const struct asker, asker, rerun->loaded.askers)
        if (must_match_its_family(asker->file) &&
            (is_aimed_at(aim, asker->file) || is_homecoming(inquiry, asker->file)))
            list_add(&parts, asker->file);
    return releases_differ(parts);
}

static bool reaches_aim(const struct inquiry *inquiry, struct aim aim, const struct rerun *rerun)
{
    bool has_winner = !aim.loser;
    EACH (const struct file, winner, aim.winners)
        has_winner |= is_same_file(winner, loaded_file(&rerun->loaded, soname_of(winner)));
    EACH (const struct asker, asker, rerun->loaded.askers)
        if (is_aimed_at(aim, asker->file) && is_in_family(asker->file->path, FAMILY_DRIVER) &&
            kind_of_driver(asker->file) == DRIVER_STUB)
            return false;
    EACH (const struct need, other, aim.other_needs)
        if (!is_met(rerun, other))
            return false;
    return has_winner && (!aim.need || is_met(rerun, aim.need)) && !has_a_mix(aim, rerun, inquiry);
}

static void add_setting(struct fix *fix, const char *name, const char *old, const char *value)
{
    if (!equal(or_else(old, ""), or_else(value, "")))
        list_add(&fix->settings, NEW(struct setting, name, value && *value ? value : NULL));
}

struct fix checked_fix(const struct inquiry *inquiry, struct aim aim, const char *summary,
                       const struct search *changed)
{
    struct rerun rerun = rerun_process(inquiry->process, changed);
    const char *effect = side_effect_on(inquiry, aim, inquiry->process, &rerun);
    effect = or_else(effect, effect_on_the_driver(inquiry, aim, changed));
    bool works = !effect && reaches_aim(inquiry, aim, &rerun);
    if (works)
        effect = side_effect_elsewhere(inquiry, aim, changed);
    struct fix fix = {.summary = effect ? format("%s; note that %s", summary, effect) : summary};
    add_setting(&fix, "LD_LIBRARY_PATH", inquiry->search.library_path, changed->library_path);
    add_setting(&fix, "LD_PRELOAD", join(inquiry->search.preloads, ":"),
                join(changed->preloads, ":"));
    if (works && !effect && fix.settings.count)
        fix.confidence = CONFIDENCE_CHECKED;
    return fix;
}
