#include "fixes/path_fixes.h"

#include <string.h>

#include "analysis/candidates.h"
#include "analysis/rerun.h"
#include "base/arena.h"
#include "base/text.h"

enum { MOST_FOLDERS_ADDED = 12 };

static struct search with_library_path(const struct inquiry *inquiry, const char *library_path)
{
    struct search search = inquiry->search;
    search.library_path = library_path;
    return search;
}

static struct fix fix_by_setting(const struct inquiry *inquiry, struct aim aim, const char *summary,
                                 struct list entries)
{
    struct search search = with_library_path(inquiry, join(entries, ":"));
    return checked_fix(inquiry, aim, summary, &search);
}

static struct replay replay_with(const struct inquiry *inquiry, const struct need *need,
                                 const char *library_path)
{
    struct search search = with_library_path(inquiry, library_path);
    struct rerun rerun = rerun_process(inquiry->process, &search);
    return rerun_of_need(&rerun, need);
}

static struct setting *library_path_in(const struct fix *fix)
{
    EACH (struct setting, setting, fix->settings)
        if (equal(setting->name, "LD_LIBRARY_PATH"))
            return setting;
    return NULL;
}

struct replay replay_with_fix(const struct inquiry *inquiry, const struct need *need,
                              const struct fix *fix)
{
    const struct setting *setting = library_path_in(fix);
    return replay_with(inquiry, need, setting ? setting->value : inquiry->search.library_path);
}

/* The variable's entries as typed, less those that mean this folder. */
static struct list entries_without(const struct inquiry *inquiry, const char *folder)
{
    const struct search *search = &inquiry->search;
    struct list entries = split(search->library_path, ":;");
    struct list folders = library_path_folders(search);
    struct list kept = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (!equal(disk_real_folder(search->disk, folders.items[i]), folder))
            list_add(&kept, entries.items[i]);
    return kept;
}

static struct list concatenated(struct list first, struct list second)
{
    struct list both = {0};
    list_add_all(&both, first);
    list_add_all(&both, second);
    return both;
}

static struct list folders_for(const struct inquiry *inquiry, struct aim aim, const char *folder)
{
    struct list folders = {0};
    struct list needs = {0};
    struct list others = entries_without(inquiry, folder);
    list_add(&folders, folder);
    list_add_all(&folders, aim.other_folders);
    list_add(&needs, aim.need);
    list_add_all(&needs, aim.other_needs);
    EACH (const struct need, need, needs) {
        while (folders.count < MOST_FOLDERS_ADDED) {
            struct replay replay =
                replay_with(inquiry, need, join(concatenated(folders, others), ":"));
            struct copy next = replay.failed_name
                                   ? find_copy(inquiry, need_for_name(need, replay.failed_name,
                                                                      replay.failed_asker))
                                   : (struct copy){COPY_NONE, NULL};
            if (next.kind != COPY_OUT_OF_REACH ||
                list_has_text(folders, path_folder(next.file->path)))
                break;
            list_add(&folders, path_folder(next.file->path));
        }
    }
    return folders;
}

struct fix fix_by_adding_folder(const struct inquiry *inquiry, struct aim aim, const char *folder)
{
    if (strpbrk(folder, ":;"))
        return (struct fix){0};
    struct list folders = folders_for(inquiry, aim, folder);
    struct list others = entries_without(inquiry, folder);
    const char *what = folders.count > 1 ? "these folders" : "that folder";
    struct fix first = fix_by_setting(
        inquiry, aim, format("put %s %son LD_LIBRARY_PATH", what, aim.loser ? "first " : ""),
        concatenated(folders, others));
    if (first.confidence == CONFIDENCE_CHECKED || !others.count)
        return first;
    struct fix last = fix_by_setting(inquiry, aim, format("put %s last on LD_LIBRARY_PATH", what),
                                     concatenated(others, folders));
    return last.confidence == CONFIDENCE_CHECKED ? last : first;
}

struct fix fix_by_dropping_folder(const struct inquiry *inquiry, struct aim aim, const char *folder)
{
    struct list kept = entries_without(inquiry, folder);
    if (kept.count == split(inquiry->search.library_path, ":;").count)
        return (struct fix){0};
    bool is_implied = equal(folder, inquiry->search.cwd) && !list_has_text(kept, "") &&
                      list_has_text(split(inquiry->search.library_path, ":;"), "");
    const char *what = is_implied ? "the empty entry, which means the working folder," : folder;
    return fix_by_setting(inquiry, aim, format("take %s off LD_LIBRARY_PATH", what), kept);
}

struct fix fix_by_mending_entry(const struct inquiry *inquiry, struct aim aim, const char *entry,
                                const char *folder)
{
    struct list typed = split(inquiry->search.library_path, ":;");
    struct list folders = library_path_folders(&inquiry->search);
    struct list entries = {0};
    if (strpbrk(folder, ":;"))
        return (struct fix){0};
    for (size_t i = 0; i < typed.count; i++) {
        bool is_it = equal(typed.items[i], entry);
        if (is_it)
            list_add_all(&entries, folders_for(inquiry, aim, folder));
        /* A folder that does exist may be there for another library's sake. */
        if (!is_it || !disk_lacks_folder(inquiry->search.disk, folders.items[i]))
            list_add(&entries, typed.items[i]);
    }
    return fix_by_setting(inquiry, aim, "mend that entry of LD_LIBRARY_PATH", entries);
}

/* Every program gets the preload, so it must load with no help from this one's RPATH. */
static bool can_stand_alone(const struct inquiry *inquiry, const struct file *file)
{
    struct search search = inquiry->search;
    search.program = NULL;
    struct replay replay = replay_load(&search, &(struct loaded){0}, NULL, file->path);
    return replay.library && !replay.misfits.count && !strpbrk(file->path, " :") &&
           starts_with(path_name(file->path), "lib") && !contains(path_name(file->path), "python");
}

struct fix fix_by_preloading(const struct inquiry *inquiry, struct aim aim, struct list files)
{
    struct search search = inquiry->search;
    search.preloads = concatenated(search.preloads, (struct list){0});
    EACH (const struct file, file, files) {
        if (!can_stand_alone(inquiry, file))
            return (struct fix){0};
        list_add(&search.preloads, file->path);
    }
    return checked_fix(inquiry, aim, "have that copy loaded first", &search);
}

struct fix fix_by_dropping_preload(const struct inquiry *inquiry, struct aim aim,
                                   const struct file *file)
{
    struct search search = inquiry->search;
    search.preloads = (struct list){0};
    EACH (const char, entry, inquiry->search.preloads)
        if (!is_same_file(search_find(&search, NULL, entry).file, file))
            list_add(&search.preloads, entry);
    if (search.preloads.count == inquiry->search.preloads.count)
        return (struct fix){0};
    return checked_fix(inquiry, aim, format("take %s out of LD_PRELOAD", path_name(file->path)),
                       &search);
}

struct fix best_fix(const struct fix *fixes, size_t count)
{
    struct fix best = {0};
    for (size_t i = 0; i < count; i++)
        if (fixes[i].summary && (!best.summary || fixes[i].confidence > best.confidence))
            best = fixes[i];
    return best;
}

void add_folder_to_fix(const struct inquiry *inquiry, struct fix *fix, const char *folder)
{
    if (strpbrk(folder, ":;"))
        return;
    struct setting *setting = library_path_in(fix);
    struct list entries = setting ? split(setting->value, ":") : entries_without(inquiry, folder);
    if (!setting)
        list_add(&fix->settings, setting = NEW(struct setting, "LD_LIBRARY_PATH", NULL));
    if (!list_has_text(entries, folder))
        setting->value = entries.count ? format("%s:%s", folder, join(entries, ":")) : folder;
}
