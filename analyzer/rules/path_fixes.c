#include "rules/path_fixes.h"

#include "base/arena.h"
#include "base/text.h"
#include "rules/releases.h"

enum { MOST_FOLDERS_ADDED = 8 };

struct rerun {
    struct loaded loaded;
    struct replay of_need;
};

static const struct asker *caller_in(const struct rerun *rerun, const struct load *load)
{
    if (!load->caller)
        return NULL;
    const struct asker *replayed = table_get(&rerun->loaded.by_name, load->caller->name);
    return replayed ? replayed : &load->caller->asker;
}

static struct rerun rerun_with(const struct inquiry *inquiry, const struct need *need,
                               const char *library_path)
{
    struct rerun rerun = {0};
    struct search search = inquiry->search;
    struct list loads = loads_with_inherited(inquiry->process);
    struct table answers = {0};
    search.library_path = library_path;
    search_replay(&search, &rerun.loaded, NULL, inquiry->process->program);
    EACH (const struct load, load, loads) {
        if (load->outcome != LOAD_SUCCEEDED && load->outcome != LOAD_FAILED)
            continue;
        /* A caller that tries several names stops at the first that loads. */
        const char *key = request_key(load);
        struct replay replay = {.library = table_get(&answers, key)};
        const struct asker *caller = caller_in(&rerun, load);
        if (!replay.library)
            replay = search_replay(&search, &rerun.loaded, caller, load->name);
        /* And had a fully versioned name failed, it would have gone on to the soname. */
        if (!replay.library && load->object && !contains(load->name, "/"))
            replay = search_replay(&search, &rerun.loaded, caller, load->object->name);
        table_set(&answers, key, load->outcome == LOAD_FAILED ? replay.library : NULL);
        bool is_needs = need && list_has(need->attempts, load);
        if (is_needs && !rerun.of_need.library && (replay.library || load == need->load))
            rerun.of_need = replay;
    }
    return rerun;
}

/* A library outside the aim that would come from another file than before, or not at all. */
static const char *side_effect(const struct inquiry *inquiry, struct aim aim,
                               const struct rerun *rerun)
{
    struct rerun before = rerun_with(inquiry, NULL, inquiry->search.library_path);
    EACH (const struct asker, old, before.loaded.askers) {
        const struct file *file = old->file;
        bool is_aimed_at = aim.family && family_of(file->path) == aim.family;
        /* With no driver to take its place, losing the stub is still the point. */
        bool may_go = is_aimed_at && (aim.family->id == FAMILY_DRIVER ||
                                      table_get(&rerun->loaded.by_name, or_else(file->soname, "")));
        if (!may_go && file->real && !table_get(&rerun->loaded.by_name, file->real))
            return path_name(file->path);
    }
    return NULL;
}

static bool reaches_aim(struct aim aim, const struct rerun *rerun)
{
    struct list parts = {0};
    EACH (const struct asker, asker, rerun->loaded.askers) {
        if (!aim.family || family_of(asker->file->path) != aim.family)
            continue;
        if (aim.family->id == FAMILY_DRIVER && looks_like_the_stub(asker->file))
            return false;
        if (must_match_its_family(asker->file))
            list_add(&parts, asker->file);
    }
    return (!aim.need || rerun->of_need.library) && !releases_differ(parts);
}

static struct fix checked_fix(const struct inquiry *inquiry, struct aim aim, const char *summary,
                              const char *library_path)
{
    struct rerun rerun = rerun_with(inquiry, aim.need, library_path);
    const char *changed = side_effect(inquiry, aim, &rerun);
    bool works = !changed && reaches_aim(aim, &rerun);
    EACH (const struct need, other, aim.other_needs)
        works = works && rerun_with(inquiry, other, library_path).of_need.library;
    struct fix fix = {.summary = summary,
                      .confidence = works ? CONFIDENCE_CHECKED : CONFIDENCE_SUGGESTED};
    list_add(&fix.settings,
             NEW(struct setting, "LD_LIBRARY_PATH", *library_path ? library_path : NULL));
    if (changed)
        fix.summary =
            format("%s; note that this also changes where %s comes from", summary, changed);
    return fix;
}

/* The variable's entries as typed, less those that mean this folder. */
static struct list entries_without(const struct inquiry *inquiry, const char *folder)
{
    const struct search *search = &inquiry->search;
    struct list entries = split(search->library_path, ":;");
    struct list folders = search_path_folders(search->library_path, search->program, search->cwd);
    struct list kept = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (!equal(disk_real_folder(search->disk, folders.items[i]), folder))
            list_add(&kept, entries.items[i]);
    return kept;
}

static const char *with_folders_first(const struct inquiry *inquiry, struct list folders)
{
    struct list entries = {0};
    list_add_all(&entries, folders);
    list_add_all(&entries, entries_without(inquiry, folders.items[0]));
    return join(entries, ":");
}

static const char *folder_holding(const struct inquiry *inquiry, const char *name,
                                  const struct asker *needer)
{
    const struct file *best = NULL;
    EACH (const struct file, file, inquiry->model->trace->files)
        if (is_usable_copy(file) && equal(path_name(file->path), name) &&
            (!best || (needer && equal(file->package_root, needer->file->package_root))))
            best = file;
    return best ? path_folder(best->path) : NULL;
}

struct fix fix_by_adding_folder(const struct inquiry *inquiry, struct aim aim, const char *folder)
{
    struct list folders = {0};
    list_add(&folders, folder);
    list_add_all(&folders, aim.other_folders);
    while (aim.need && folders.count < MOST_FOLDERS_ADDED) {
        struct replay replay =
            rerun_with(inquiry, aim.need, with_folders_first(inquiry, folders)).of_need;
        const char *next = replay.failed_name
                               ? folder_holding(inquiry, replay.failed_name, replay.failed_asker)
                               : NULL;
        if (!next || list_has_text(folders, next))
            break;
        list_add(&folders, next);
    }
    const char *what = folders.count > 1 ? "these folders" : "that folder";
    struct fix first = checked_fix(inquiry, aim, format("put %s on LD_LIBRARY_PATH", what),
                                   with_folders_first(inquiry, folders));
    if (first.confidence == CONFIDENCE_CHECKED || !*or_else(inquiry->search.library_path, ""))
        return first;
    struct fix last =
        checked_fix(inquiry, aim, format("put %s last on LD_LIBRARY_PATH", what),
                    format("%s:%s", inquiry->search.library_path, join(folders, ":")));
    return last.confidence == CONFIDENCE_CHECKED ? last : first;
}

struct fix fix_by_dropping_folder(const struct inquiry *inquiry, struct aim aim, const char *folder)
{
    struct list kept = entries_without(inquiry, folder);
    if (kept.count == split(inquiry->search.library_path, ":;").count)
        return (struct fix){0};
    return checked_fix(inquiry, aim, format("take %s off LD_LIBRARY_PATH", folder),
                       join(kept, ":"));
}

void add_folder_to_fix(const struct inquiry *inquiry, struct fix *fix, const char *folder)
{
    struct setting *setting = list_last(&fix->settings);
    struct list folders = {0};
    list_add(&folders, folder);
    if (!setting)
        list_add(&fix->settings,
                 NEW(struct setting, "LD_LIBRARY_PATH", with_folders_first(inquiry, folders)));
    else if (!list_has_text(split(setting->value, ":"), folder))
        setting->value = format("%s:%s", folder, setting->value);
}
