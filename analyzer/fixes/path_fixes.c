#include "fixes/path_fixes.h"

#include <string.h>

#include "analysis/candidates.h"
#include "analysis/failed_load.h"
#include "analysis/rerun.h"
#include "base/arena.h"
#include "base/text.h"
#include "fixes/path_check.h"
#include "loader/disk.h"
#include "loader/replay.h"
#include "loader/search.h"

enum { MAX_DIRS_ADDED = 12 };

static struct search with_library_path(const struct facts *facts, const char *library_path)
{
    struct search search = facts->search;
    search.library_path = library_path;
    return search;
}

static struct fix fix_by_setting(const struct facts *facts, struct fix_goal goal,
                                 const char *summary, LIST(const char) entries)
{
    struct search search = with_library_path(facts, join(entries, ":"));
    return checked_fix(facts, goal, summary, &search);
}

static struct replay replay_with(const struct facts *facts, const struct failed_load *failed,
                                 const char *library_path)
{
    struct search search = with_library_path(facts, library_path);
    struct rerun rerun = rerun_process(facts->process, &search);
    return rerun_of_failed_load(&rerun, failed);
}

static struct setting *library_path_in(const struct fix *fix)
{
    EACH (struct setting, setting, fix->settings)
        if (equal(setting->name, "LD_LIBRARY_PATH"))
            return setting;
    return NULL;
}

struct replay replay_with_fix(const struct facts *facts, const struct failed_load *failed,
                              const struct fix *fix)
{
    const struct setting *setting = library_path_in(fix);
    return replay_with(facts, failed, setting ? setting->value : facts->search.library_path);
}

/* The entries of LD_LIBRARY_PATH as typed, without those that resolve to `dir`. */
static LIST(const char) entries_without(const struct facts *facts, const char *dir)
{
    const struct search *search = &facts->search;
    LIST(const char) entries = split(search->library_path, ":;");
    LIST(const char) dirs = library_path_dirs(search);
    LIST(const char) kept = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (!equal(disk_real_dir(search->disk, dirs.items[i]), dir))
            list_add(&kept, entries.items[i]);
    return kept;
}

static LIST(const char) concatenated(LIST(const char) first, LIST(const char) second)
{
    LIST(const char) both = {0};
    list_add_all(&both, first);
    list_add_all(&both, second);
    return both;
}

/* `dir`, the goal's other directories, and those that hold the dependencies which would be missing
 * next. */
static LIST(const char) dirs_for(const struct facts *facts, struct fix_goal goal, const char *dir)
{
    LIST(const char) dirs = {0};
    LIST(struct failed_load) failed_loads = {0};
    LIST(const char) others = entries_without(facts, dir);
    list_add(&dirs, dir);
    list_add_all(&dirs, goal.other_dirs);
    list_add(&failed_loads, goal.failed);
    list_add_all(&failed_loads, goal.other_failed_loads);
    EACH (const struct failed_load, failed, failed_loads) {
        while (dirs.count < MAX_DIRS_ADDED) {
            struct replay replay =
                replay_with(facts, failed, join(concatenated(dirs, others), ":"));
            struct copy next =
                replay.failed_name
                    ? find_copy(facts, failed_load_for_name(failed, replay.failed_name,
                                                            replay.failed_requester))
                    : (struct copy){COPY_NONE, NULL};
            if (next.kind != COPY_OUT_OF_REACH ||
                list_has_text(dirs, path_dirname(next.file->path)))
                break;
            list_add(&dirs, path_dirname(next.file->path));
        }
    }
    return dirs;
}

struct fix fix_by_adding_dir(const struct facts *facts, struct fix_goal goal, const char *dir)
{
    if (strpbrk(dir, ":;"))
        return (struct fix){0};
    LIST(const char) dirs = dirs_for(facts, goal, dir);
    LIST(const char) others = entries_without(facts, dir);
    const char *what = dirs.count > 1 ? "these directories" : "that directory";
    struct fix first = fix_by_setting(
        facts, goal, format("put %s %son LD_LIBRARY_PATH", what, goal.loser ? "first " : ""),
        concatenated(dirs, others));
    if (first.confidence == CONFIDENCE_CHECKED || !others.count)
        return first;
    struct fix last = fix_by_setting(facts, goal, format("put %s last on LD_LIBRARY_PATH", what),
                                     concatenated(others, dirs));
    return last.confidence == CONFIDENCE_CHECKED ? last : first;
}

struct fix fix_by_dropping_dir(const struct facts *facts, struct fix_goal goal, const char *dir)
{
    LIST(const char) kept = entries_without(facts, dir);
    if (kept.count == split(facts->search.library_path, ":;").count)
        return (struct fix){0};
    bool is_empty_entry = equal(dir, facts->search.cwd) && !list_has_text(kept, "") &&
                          list_has_text(split(facts->search.library_path, ":;"), "");
    const char *what = is_empty_entry ? "the empty entry, which means the working directory," : dir;
    return fix_by_setting(facts, goal, format("remove %s from LD_LIBRARY_PATH", what), kept);
}

struct fix fix_by_correcting_entry(const struct facts *facts, struct fix_goal goal,
                                   const char *entry, const char *dir)
{
    LIST(const char) typed = split(facts->search.library_path, ":;");
    LIST(const char) dirs = library_path_dirs(&facts->search);
    LIST(const char) entries = {0};
    if (strpbrk(dir, ":;"))
        return (struct fix){0};
    for (size_t i = 0; i < typed.count; i++) {
        bool is_mistyped = equal(typed.items[i], entry);
        if (is_mistyped)
            list_add_all(&entries, dirs_for(facts, goal, dir));
        /* Keep an entry that exists, since another library may need it. */
        if (!is_mistyped || !disk_lacks_dir(facts->search.disk, dirs.items[i]))
            list_add(&entries, typed.items[i]);
    }
    return fix_by_setting(facts, goal, "correct that entry of LD_LIBRARY_PATH", entries);
}

/* LD_PRELOAD affects every program, so the file must load without this program's RPATH, and must
 * not be a Python module. */
static bool can_be_preloaded(const struct facts *facts, const struct file *file)
{
    struct search search = facts->search;
    search.program = NULL;
    struct replay replay = replay_load(&search, &(struct loaded){0}, NULL, file->path);
    return replay.library && !replay.link_mismatches.count && !strpbrk(file->path, " :") &&
           starts_with(path_basename(file->path), "lib") &&
           !contains(path_basename(file->path), "python");
}

struct fix fix_by_preloading(const struct facts *facts, struct fix_goal goal,
                             LIST(struct file) files)
{
    struct search search = facts->search;
    search.preloads = concatenated(search.preloads, EMPTY_LIST);
    EACH (const struct file, file, files) {
        if (!can_be_preloaded(facts, file))
            return (struct fix){0};
        list_add(&search.preloads, file->path);
    }
    return checked_fix(facts, goal, "preload that copy", &search);
}

struct fix fix_by_dropping_preload(const struct facts *facts, struct fix_goal goal,
                                   const struct file *file)
{
    struct search search = facts->search;
    search.preloads = EMPTY_LIST;
    EACH (const char, entry, facts->search.preloads)
        if (!is_same_file(search_find(&search, NULL, entry).file, file))
            list_add(&search.preloads, entry);
    if (search.preloads.count == facts->search.preloads.count)
        return (struct fix){0};
    return checked_fix(facts, goal, format("remove %s from LD_PRELOAD", path_basename(file->path)),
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

void add_dir_to_fix(const struct facts *facts, struct fix *fix, const char *dir)
{
    if (strpbrk(dir, ":;"))
        return;
    struct setting *setting = library_path_in(fix);
    LIST(const char) entries = setting ? split(setting->value, ":") : entries_without(facts, dir);
    if (!setting)
        list_add(&fix->settings, setting = NEW(struct setting, "LD_LIBRARY_PATH", NULL));
    if (!list_has_text(entries, dir))
        setting->value = entries.count ? format("%s:%s", dir, join(entries, ":")) : dir;
}
