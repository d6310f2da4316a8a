/* A usable copy is installed, but in a directory that is not on this caller's search path. */
#include "rules/rule.h"

#include "analysis/candidates.h"
#include "analysis/failed_load.h"
#include "analysis/releases.h"
#include "base/arena.h"
#include "base/text.h"
#include "findings/conclusions.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "findings/load_findings.h"
#include "fixes/install_fixes.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"
#include "loader/disk.h"
#include "loader/path_typos.h"
#include "loader/search.h"
#include "model/inherited.h"
#include "model/programs.h"
#include "nvidia/frameworks.h"
#include "nvidia/libraries.h"

/* Has the finding cover the other unreachable libraries too, since two fixes that each set
 * LD_LIBRARY_PATH would overwrite one another. */
static struct fix_goal cover_other_unreachable(const struct facts *facts,
                                               const struct failure *failure, const char *dir,
                                               struct finding *finding)
{
    const struct failed_load *failed = failure->load;
    struct fix_goal goal = {.family = family_of(failed->wanted), .failed = failed};
    LIST(const char) names = {0};
    EACH (const struct failed_load, other, facts->failed_loads) {
        if (other == failed || !is_unexplained_load(failure->so_far, other) ||
            other->kind != FAILED_NOT_FOUND || other->impact != failed->impact ||
            contains(other->wanted, "/"))
            continue;
        const struct file *copy = find_whole_copy(facts, other);
        if (!copy)
            continue;
        const char *its_dir = path_dirname(copy->path);
        list_add(&goal.other_failed_loads, other);
        list_add_text_once(&goal.other_dirs, equal(its_dir, dir) ? NULL : its_dir);
        list_add_text_once(&names, equal(other->wanted, failed->wanted) ? NULL : other->wanted);
        cover_load(finding, other);
    }
    add_evidence(finding, "same problem", names.count ? join(names, ", ") : NULL);
    return goal;
}

/* Returns the entry of LD_LIBRARY_PATH that was meant for this directory, if there is one. */
static const char *explain_typo(const struct facts *facts, const char *dir, struct finding *finding)
{
    const struct search *search = &facts->search;
    LIST(const char) entries = split(search->library_path, ":;");
    LIST(const char) dirs = library_path_dirs(search);
    LIST(const char) spellings = {0};
    list_add(&spellings, dir);
    EACH (const struct directory, known, facts->model->trace->dirs)
        list_add(&spellings, equal(known->real, dir) ? known->path : NULL);
    for (size_t i = 0; i < entries.count; i++) {
        EACH (const char, spelling, spellings) {
            const char *typo = typo_in_entry(entries.items[i], search->cwd, spelling,
                                             disk_lacks_dir(search->disk, dirs.items[i]));
            if (!typo)
                continue;
            add_evidence(finding, "mistyped",
                         format("\"%s\" in LD_LIBRARY_PATH: %s", (char *)entries.items[i], typo));
            return entries.items[i];
        }
    }
    return NULL;
}

static bool names_dir(const struct facts *facts, const char *library_path, const char *dir)
{
    struct search search = facts->search;
    search.library_path = library_path;
    LIST(const char) dirs = library_path_dirs(&search);
    EACH (const char, entry, dirs)
        if (equal(disk_real_dir(search.disk, entry), dir))
            return true;
    return false;
}

/* Adds evidence where the user did name the directory, in a way that had no effect. */
static void explain_lost_setting(const struct facts *facts, const struct failed_load *failed,
                                 const char *dir, struct finding *finding)
{
    const char *set_later = variable_at(facts->process, "LD_LIBRARY_PATH", failed->load->when);
    if (set_later && !equal(set_later, facts->search.library_path))
        add_evidence(
            finding, "too late",
            format("the program set LD_LIBRARY_PATH to \"%s\" itself, but the loader reads "
                   "it only when the process starts",
                   set_later));
    for (const struct process *above = facts->process->parent; above; above = above->parent) {
        if (!names_dir(facts, variable_in(above->env, "LD_LIBRARY_PATH"), dir))
            continue;
        add_evidence(finding, "dropped",
                     format("%s had that directory on LD_LIBRARY_PATH, and did not pass it on",
                            process_name(above)));
        break;
    }
    for (const struct requester *above = failed->requester; above && (above = above->needed_by);) {
        if (!above->file->runpath || !search_includes(&facts->search, above, dir))
            continue;
        add_evidence(finding, "not used",
                     format("the RUNPATH of %s has that directory, but applies only to that file's "
                            "direct dependencies",
                            path_basename(above->file->path)));
        break;
    }
}

/* Once this library is found, the loader would stop at the next missing one. The fix covers both.
 */
static void add_next_missing_library(const struct facts *facts, const struct failed_load *failed,
                                     struct finding *finding)
{
    struct replay next = replay_with_fix(facts, failed, &finding->fix);
    if (next.unusable)
        add_evidence(
            finding, "also",
            format("%s cannot be loaded: %s", next.unusable->path, next.unusable->problem));
    if (!next.failed_name || next.unusable || equal(next.failed_name, failed->wanted))
        return;
    const struct failed_load *then =
        failed_load_for_name(failed, next.failed_name, next.failed_requester);
    LIST(const char) also = absent_neighbours(facts, then);
    add_evidence(finding, "also missing",
                 format("%s%s%s", next.failed_name, also.count ? ", " : "", join(also, ", ")));
    if (is_in_family(next.failed_name, FAMILY_DRIVER))
        return;
    const char *summary = finding->fix.summary;
    add_install_to_fix(facts, then, also, &finding->fix);
    finding->fix.summary = format("%s, and %s", finding->fix.summary, summary);
}

static bool only_cache_is_stale(const struct facts *facts, const struct file *copy)
{
    return list_has_text(facts->model->trace->host.configured_dirs, path_dirname(copy->path)) &&
           equal(path_basename(copy->path), copy->soname) &&
           !disk_file(facts->search.disk,
                      or_else(table_get(&facts->search.disk->cache, copy->soname), "/"));
}

static struct fix fix_unreachable(const struct facts *facts, struct fix_goal goal,
                                  const char *entry, const struct file *copy)
{
    const char *dir = path_dirname(copy->path);
    LIST(const struct file) files = {0};
    list_add(&files, copy);
    struct fix fixes[] = {
        entry ? fix_by_correcting_entry(facts, goal, entry, dir) : (struct fix){0},
        fix_by_adding_dir(facts, goal, dir),
        /* A directory may shadow other libraries. Preloading the one file cannot. */
        must_match_its_family(copy) ? (struct fix){0} : fix_by_preloading(facts, goal, files),
    };
    if (fixes[2].confidence != CONFIDENCE_CHECKED)
        fixes[2].summary = NULL;
    struct fix fix = best_fix(fixes, COUNT_OF(fixes));
    fix.summary = or_else(
        fix.summary,
        "move the library: LD_LIBRARY_PATH cannot hold a directory with : or ; in its path");
    return fix;
}

struct finding *diagnose_library_unreachable(const struct facts *facts,
                                             const struct failure *failure)
{
    const struct failed_load *failed = failure->load;
    const struct file *copy = find_whole_copy(facts, failed);
    if (!copy || find_bundled_copy(facts, failed) || is_of_another_release(facts, failed, copy))
        return NULL;
    const char *dir = path_dirname(copy->path);
    struct finding *finding =
        new_load_finding(facts, failed, CODE_LIBRARY_UNREACHABLE,
                         format("%s is installed, but not where %s looks",
                                path_basename(copy->path), name_of_load_requester(facts, failed)));
    add_evidence(finding, "found in", format("%s%s", dir, describe_origin(copy)));
    if (contains(failed->wanted, "/")) {
        finding->fix.summary =
            format("it asks for exactly %s; point it at %s instead", failed->wanted, copy->path);
        return finding;
    }
    const char *entry = explain_typo(facts, dir, finding);
    explain_lost_setting(facts, failed, dir, finding);
    struct fix_goal goal = cover_other_unreachable(facts, failure, dir, finding);
    if (!entry && !goal.other_dirs.count && only_cache_is_stale(facts, copy)) {
        finding->fix.summary = "ld.so.conf lists that directory, so update the loader's cache";
        list_add(&finding->fix.commands, format("%sldconfig", sudo_for(facts)));
        return finding;
    }
    finding->fix = fix_unreachable(facts, goal, entry, copy);
    if (finding->fix.confidence != CONFIDENCE_CHECKED)
        add_next_missing_library(facts, failed, finding);
    const struct framework *framework = framework_of_package(copy->package);
    if (framework && framework->extensions_need_import && facts->process->python &&
        !family_of(copy->path))
        finding->fix.summary =
            format("import %s first, or %s", framework->module, finding->fix.summary);
    return finding;
}
