/* A usable copy is installed where this caller does not look, or where it was meant to. */
#include "findings/load_findings.h"

#include "analysis/candidates.h"
#include "analysis/releases.h"
#include "base/arena.h"
#include "base/text.h"
#include "fixes/install_fixes.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"
#include "loader/path_typos.h"
#include "nvidia/frameworks.h"

/* Two fixes that each set the whole variable would undo one another. */
static struct aim fold_unreachable_libraries(struct inquiry *inquiry, const struct need *need,
                                             const char *folder, struct finding *finding)
{
    struct aim aim = {.family = family_of(need->wanted), .need = need};
    struct list names = {0};
    EACH (struct need, other, inquiry->needs) {
        if (other == need || !is_open(other) || other->kind != NEED_NOT_FOUND ||
            other->harm != need->harm || contains(other->wanted, "/"))
            continue;
        struct copy copy = find_copy(inquiry, other);
        if (copy.kind != COPY_OUT_OF_REACH)
            continue;
        const char *its_folder = path_folder(copy.file->path);
        list_add(&aim.other_needs, other);
        list_add_text_once(&aim.other_folders, equal(its_folder, folder) ? NULL : its_folder);
        list_add_text_once(&names, equal(other->wanted, need->wanted) ? NULL : other->wanted);
        fold_into(finding, other);
    }
    add_evidence(finding, "likewise", names.count ? join(names, ", ") : NULL);
    return aim;
}

/* Returns the entry of LD_LIBRARY_PATH that was meant for this folder, if there is one. */
static const char *explain_slip(const struct inquiry *inquiry, const char *folder,
                                struct finding *finding)
{
    const struct search *search = &inquiry->search;
    struct list entries = split(search->library_path, ":;");
    struct list folders = library_path_folders(search);
    struct list spellings = {0};
    list_add(&spellings, folder);
    EACH (const struct folder, known, inquiry->model->trace->folders)
        list_add(&spellings, equal(known->real, folder) ? known->path : NULL);
    for (size_t i = 0; i < entries.count; i++) {
        EACH (const char, spelling, spellings) {
            const char *slip = slip_in_entry(entries.items[i], search->cwd, spelling,
                                             disk_lacks_folder(search->disk, folders.items[i]));
            if (!slip)
                continue;
            add_evidence(finding, "mistyped",
                         format("\"%s\" in LD_LIBRARY_PATH: %s", (char *)entries.items[i], slip));
            return entries.items[i];
        }
    }
    return NULL;
}

static bool names_folder(const struct inquiry *inquiry, const char *library_path,
                         const char *folder)
{
    struct search search = inquiry->search;
    search.library_path = library_path;
    struct list folders = library_path_folders(&search);
    EACH (const char, entry, folders)
        if (equal(disk_real_folder(search.disk, entry), folder))
            return true;
    return false;
}

/* The user did name the folder, and it took no effect. */
static void explain_lost_setting(const struct inquiry *inquiry, const struct need *need,
                                 const char *folder, struct finding *finding)
{
    const char *set_later = variable_at(inquiry->process, "LD_LIBRARY_PATH", need->load->moment);
    if (set_later && !equal(set_later, inquiry->search.library_path))
        add_evidence(
            finding, "too late",
            format("the program set LD_LIBRARY_PATH to \"%s\" itself, but the loader reads "
                   "it only when the process starts",
                   set_later));
    for (const struct process *above = inquiry->process->parent; above; above = above->parent) {
        if (!names_folder(inquiry, variable_in(above->env, "LD_LIBRARY_PATH"), folder))
            continue;
        add_evidence(finding, "dropped",
                     format("%s had that folder on LD_LIBRARY_PATH, and did not pass it on",
                            process_name(above)));
        break;
    }
    for (const struct asker *above = need->asker; above && (above = above->needed_by);) {
        if (!above->file->runpath || !search_includes(&inquiry->search, above, folder))
            continue;
        add_evidence(finding, "not used",
                     format("the RUNPATH of %s has that folder, but serves that file alone",
                            path_name(above->file->path)));
        break;
    }
}

/* With the first library found, the loader would stop at the next that is absent. */
static void add_what_is_lacking_next(const struct inquiry *inquiry, const struct need *need,
                                     struct finding *finding)
{
    struct replay next = replay_with_fix(inquiry, need, &finding->fix);
    if (next.unusable)
        add_evidence(
            finding, "also",
            format("%s cannot be loaded: %s", next.unusable->path, next.unusable->problem));
    if (!next.failed_name || next.unusable || equal(next.failed_name, need->wanted))
        return;
    const struct need *then = need_for_name(need, next.failed_name, next.failed_asker);
    struct list also = absent_neighbours(inquiry, then);
    add_evidence(finding, "also lacks",
                 format("%s%s%s", next.failed_name, also.count ? ", " : "", join(also, ", ")));
    if (is_in_family(next.failed_name, FAMILY_DRIVER))
        return;
    const char *summary = finding->fix.summary;
    add_install_to_fix(inquiry, then, also, &finding->fix);
    finding->fix.summary = format("%s, and %s", finding->fix.summary, summary);
}

static bool only_cache_is_stale(const struct inquiry *inquiry, const struct file *copy)
{
    return list_has_text(inquiry->model->trace->host.configured_folders, path_folder(copy->path)) &&
           equal(path_name(copy->path), copy->soname) &&
           !disk_file(inquiry->search.disk,
                      or_else(table_get(&inquiry->search.disk->cache, copy->soname), "/"));
}

static struct fix fix_unreachable(const struct inquiry *inquiry, struct aim aim, const char *entry,
                                  const struct file *copy)
{
    const char *folder = path_folder(copy->path);
    struct list files = {0};
    list_add(&files, copy);
    struct fix fixes[] = {
        entry ? fix_by_mending_entry(inquiry, aim, entry, folder) : (struct fix){0},
        fix_by_adding_folder(inquiry, aim, folder),
        /* A folder may bring other libraries with it, which the one file does not. */
        must_match_its_family(copy) ? (struct fix){0} : fix_by_preloading(inquiry, aim, files),
    };
    if (fixes[2].confidence != CONFIDENCE_CHECKED)
        fixes[2].summary = NULL;
    struct fix fix = best_fix(fixes, COUNT_OF(fixes));
    fix.summary =
        or_else(fix.summary, "move the library: LD_LIBRARY_PATH cannot hold a folder with : or ;");
    return fix;
}

struct finding *report_unreachable(struct inquiry *inquiry, const struct need *need,
                                   const struct file *copy)
{
    const char *folder = path_folder(copy->path);
    struct finding *finding =
        add_need_finding(inquiry, need, "library-unreachable",
                         format("%s is installed, but not where %s looks", path_name(copy->path),
                                who_asks(inquiry, need)));
    add_evidence(finding, "found in", format("%s%s", folder, describe_origin(copy)));
    if (contains(need->wanted, "/")) {
        finding->fix.summary =
            format("it asks for exactly %s; point it at %s instead", need->wanted, copy->path);
        return finding;
    }
    const char *entry = explain_slip(inquiry, folder, finding);
    explain_lost_setting(inquiry, need, folder, finding);
    struct aim aim = fold_unreachable_libraries(inquiry, need, folder, finding);
    if (!entry && !aim.other_folders.count && only_cache_is_stale(inquiry, copy)) {
        finding->fix.summary =
            "ld.so.conf names that folder, so bring the loader's cache up to date";
        list_add(&finding->fix.commands, format("%sldconfig", sudo_for(inquiry)));
        return finding;
    }
    finding->fix = fix_unreachable(inquiry, aim, entry, copy);
    if (finding->fix.confidence != CONFIDENCE_CHECKED)
        add_what_is_lacking_next(inquiry, need, finding);
    /* PyTorch's extensions count on it having loaded its own libraries. */
    if (framework_always_raises(copy->package) && inquiry->process->python &&
        !family_of(copy->path))
        finding->fix.summary = format("import torch first, or %s", finding->fix.summary);
    return finding;
}
