/* Turns failed loads into needs: one for each library that a caller tried for and never got. */
#include "analysis/facts.h"

#include "analysis/driver_init_state.h"
#include "analysis/unmet_imports.h"
#include "base/arena.h"
#include "base/text.h"

/* Each costs a replay of all that was loaded before it. */
enum { MOST_NEEDS = 256, MOST_NAMES_FOR_ONE = 256 };

/* A caller tries names until one loads, so success forgives its earlier failures. */
static struct list group_failures(struct list loads)
{
    struct list groups = {0};
    struct table open_groups = {0};
    EACH (const struct load, load, loads) {
        const char *key = request_key(load);
        struct list *group = table_get(&open_groups, key);
        if (group && load->outcome == LOAD_SUCCEEDED) {
            group->count = 0;
            table_set(&open_groups, key, NULL);
        } else if (load->outcome == LOAD_FAILED) {
            if (!group)
                list_add(&groups, group = arena_allocate(sizeof *group));
            table_set(&open_groups, key, group);
            list_add(group, load);
        }
    }
    return groups;
}

/* The latest of those that have to do with NVIDIA's libraries, and as many others. */
static struct list worth_tracing(struct list groups)
{
    struct list latest_first = {0};
    struct list kept = {0};
    size_t counts[2] = {0};
    for (size_t i = groups.count; i-- > 0;) {
        const struct load *load = list_last(groups.items[i]);
        const char *subject = load ? load_error_subject(load->error) : NULL;
        bool is_cudas = load && (family_of(load->name) || (subject && family_of(subject)));
        if (load && counts[is_cudas]++ < MOST_NEEDS)
            list_add(&latest_first, groups.items[i]);
    }
    for (size_t i = latest_first.count; i-- > 0;)
        list_add(&kept, latest_first.items[i]);
    return kept;
}

static bool names_same_file(const char *a, const char *b)
{
    return a && b && equal(path_name(a), path_name(b));
}

static bool is_relative_entry(const struct search *search, const char *folder)
{
    struct list entries = split(search->library_path, ":;");
    EACH (const char, entry, entries)
        if (*entry != '/' && equal(path_join(search->cwd, entry), folder))
            return true;
    return false;
}

/* Where the loader's own words and the replay disagree, the loader is right. */
static struct need trace_failure(const struct inquiry *inquiry, const struct load *load)
{
    const struct search *search = &inquiry->search;
    const struct asker *caller = asker_of(load);
    const char *subject = load_error_subject(load->error);
    struct loaded loaded = loaded_before(inquiry->process, load->moment.order);
    struct replay replay = load->is_start_up ? replay_start(search, &loaded, load->name)
                                             : replay_load(search, &loaded, caller, load->name);
    struct need need = {.load = load, .kind = NEED_REFUSED, .wanted = load->name, .asker = caller};
    if ((load->caller && load->caller->is_stale) || inquiry->model->trace->cut_short)
        return need;
    need.replay = replay;
    if (!replay.library && (!subject || names_same_file(subject, replay.failed_name))) {
        need.kind = replay.unusable ? NEED_UNUSABLE : NEED_NOT_FOUND;
        need.wanted = replay.failed_name;
        need.asker = replay.failed_asker;
        need.file = replay.unusable;
        return need;
    }
    need.file = search_find(search, caller, load->name).file;
    const struct asker *library = need.file ? NEW(struct asker, need.file, NULL) : caller;
    struct found found = subject ? search_find(search, library, subject) : (struct found){0};
    const struct file *named = found.file;
    /* A relative entry means another folder once the program has changed its own. */
    bool has_moved =
        found.place.kind == BY_LIBRARY_PATH && is_relative_entry(search, found.place.folder);
    if (has_moved && equal(subject, load->name))
        library = caller;
    if (subject && (!named || has_moved) && contains(load->error, "No such file"))
        return (struct need){.load = load, .wanted = subject, .asker = library, .replay = replay};
    /* Some refusals name a dependency as it was asked for. */
    if (subject && !contains(subject, "/") && loaded_file(&loaded, subject))
        need.file = loaded_file(&loaded, subject);
    if (named && contains(subject, "/"))
        need.file = named;
    need.lack = lack_behind(inquiry, load->error, replay, &loaded);
    if (need.lack.needer)
        need.file = need.lack.needer->file;
    return need;
}

static bool is_plain_miss(const struct need *need)
{
    return need->kind == NEED_NOT_FOUND && equal(need->wanted, need->load->name);
}

/* Of libx.so.9.1.0, libx.so.9.1, libx.so.9 and libx.so, the soname is the third. */
static bool is_nearer_the_soname(const char *name, const char *best)
{
    if (library_major(best) < 0)
        return library_major(name) >= 0 || (contains(best, "/") && !contains(name, "/"));
    const char *suffix = library_suffix(name);
    return *suffix && !contains(name, "/") && starts_with(library_suffix(best), suffix);
}

static struct need *need_from(const struct inquiry *inquiry, struct list attempts)
{
    struct need *best = NULL;
    struct list names_seen = {0};
    EACH (const struct load, load, attempts) {
        if (names_seen.count == MOST_NAMES_FOR_ONE || list_has_text(names_seen, load->name))
            continue;
        list_add(&names_seen, load->name);
        struct need need = trace_failure(inquiry, load);
        if (!best || (is_plain_miss(best) &&
                      (!is_plain_miss(&need) || is_nearer_the_soname(need.wanted, best->wanted))))
            best = arena_copy(&need, sizeof need);
    }
    if (best) {
        best->attempts = attempts;
        best->is_inherited = !list_has(inquiry->process->loads, list_last(&attempts));
    }
    return best;
}

/* Frameworks catch the failure, load the missing library by its path, and go on. */
static bool was_supplied_later(const struct inquiry *inquiry, const struct need *need)
{
    const struct load *last = last_attempt(need);
    EACH (const struct object, object, inquiry->process->objects)
        if (object->mapped.order > last->moment.order && equal(object->name, need->wanted) &&
            equal(need->wanted, need->load->name))
            return true;
    return false;
}

static bool descends_from(const struct process *process, const struct process *ancestor)
{
    for (int depth = 0; process && process != ancestor && depth < MOST_ANCESTORS; depth++)
        process = process->parent;
    return process == ancestor;
}

static bool has_started_a_program(const struct process *process)
{
    EACH (const struct step, step, process->steps)
        if (equal(step->event->type, "exec"))
            return true;
    return false;
}

/* Programs find the library missing, set LD_LIBRARY_PATH, and start themselves again. */
static bool was_supplied_by_a_restart(const struct inquiry *inquiry, const struct need *need)
{
    const struct process *own = inquiry->process;
    EACH (const struct process, process, inquiry->model->processes) {
        if (process == own || process->forked_from || !equal(process->program, own->program) ||
            !descends_from(process, own) || process->start->started < need->load->moment.time ||
            equal(variable_in(process->env, "LD_LIBRARY_PATH"), inquiry->search.library_path))
            continue;
        EACH (const struct object, object, process->objects)
            if (equal(object->name, path_name(need->wanted)))
                return true;
    }
    return false;
}

/* Stands in for a load, so that the rules see a lazily bound symbol as they see any other. */
static void add_need_at_death(struct inquiry *inquiry)
{
    struct lack lack = lack_at_death(inquiry);
    if (!lack.needer)
        return;
    const struct load *load =
        NEW(struct load, .name = inquiry->process->program, .count = 1,
            .moment = last_moment(inquiry), .outcome = LOAD_FAILED, .is_start_up = true);
    struct need *need = NEW(struct need, .load = load, .kind = NEED_REFUSED, .wanted = load->name,
                            .file = lack.needer->file, .lack = lack);
    list_add(&need->attempts, load);
    list_add(&inquiry->needs, need);
}

/* A library tries for the driver once, perhaps before a late start, and then only repeats its
 * status. If no driver is mapped and the replay cannot load one, that try must have failed. */
static void add_need_before_watching(struct inquiry *inquiry)
{
    struct driver_story story = story_of(inquiry);
    const struct call *symptom = story.symptom;
    if (story.driver || !symptom || !symptom->library || !symptom->library->was_there_already ||
        !status_is_named(symptom->status, "cudaErrorInsufficientDriver "
                                          "CUDNN_STATUS_NOT_INITIALIZED "
                                          "CUBLAS_STATUS_NOT_INITIALIZED"))
        return;
    EACH (const struct need, need, inquiry->needs)
        if (is_in_family(need->wanted, FAMILY_DRIVER) &&
            need->load->moment.order < symptom->moment.order)
            return;
    struct list attempts = {0};
    list_add(&attempts, NEW(struct load, .name = "libcuda.so.1", .count = 1,
                            .caller = symptom->library, .outcome = LOAD_FAILED,
                            .moment = {symptom->moment.order - 1, symptom->moment.time}));
    const struct need *need = need_from(inquiry, attempts);
    list_add(&inquiry->needs, need->kind == NEED_REFUSED ? NULL : need);
}

void find_needs(struct inquiry *inquiry)
{
    struct list groups = worth_tracing(group_failures(loads_with_inherited(inquiry->process)));
    EACH (const struct list, attempts, groups) {
        const struct need *need = need_from(inquiry, *attempts);
        if (need && !was_supplied_later(inquiry, need) &&
            !(has_started_a_program(inquiry->process) && was_supplied_by_a_restart(inquiry, need)))
            list_add(&inquiry->needs, need);
    }
    if (was_ended_by_the_loader(inquiry->process))
        add_need_at_death(inquiry);
    if (inquiry->process->is_late)
        add_need_before_watching(inquiry);
}
