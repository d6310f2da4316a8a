/* The findings for a library that the search did not find: it lies where the caller does not
 * look, has another name, is there only in another major, or is not installed. */
#include "findings/load_findings.h"

#include "analysis/candidates.h"
#include "analysis/owners.h"
#include "base/quote.h"
#include "base/text.h"
#include "fixes/install_fixes.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"
#include "fixes/shadowing.h"
#include "rules/loader/abi.h"

static bool is_unfound(const struct failed_load *failed)
{
    return is_unexplained(failed) && failed->kind == FAILED_NOT_FOUND;
}

/* One absent CUDA shows as many failed loads, and the loader names only a file's first. Returns
 * the other sonames that are lacking, which the finding then covers. */
static struct list fold_absent_libraries(struct facts *facts, const struct failed_load *failed,
                                         struct finding *finding)
{
    struct list names = absent_neighbours(facts, failed);
    EACH (struct failed_load, other, facts->failed_loads) {
        if (other != failed && family_of(failed->wanted) && is_unfound(other) &&
            other->impact == failed->impact &&
            lacks_a_package(facts, other, cuda_major_of_soname(failed->wanted))) {
            list_add_text_once(
                &names, equal(other->wanted, failed->wanted) ? NULL : path_basename(other->wanted));
            fold_into(finding, other);
        }
    }
    add_evidence(finding, "also lacks", names.count ? join(names, ", ") : NULL);
    return names;
}

static struct finding *report_name_mismatch(struct facts *facts, const struct failed_load *failed,
                                            const struct file *copy)
{
    const char *dir = path_dirname(copy->path);
    const char *link =
        path_join(contains(failed->wanted, "/") ? facts->search.cwd : dir,
                  expand_tokens(&facts->search,
                                failed->requester ? failed->requester->file : facts->search.program,
                                failed->wanted));
    struct finding *finding = add_failed_load_finding(
        facts, failed, "name-mismatch",
        format("%s asks for %s, which is installed only as %s", who_asks(facts, failed),
               path_basename(failed->wanted), path_basename(copy->path)));
    add_evidence(finding, "found", describe_file(copy));
    finding->fix.summary = "give the library that name too";
    list_add(&finding->fix.commands, format("%sln -s -- %s %s", sudo_to_change(facts, link),
                                            shell_word(copy->path), shell_word(link)));
    /* A new link is not in ld.so.cache, so its directory has to be searched directly. */
    if (!contains(failed->wanted, "/") && !search_includes(&facts->search, failed->requester, dir))
        add_dir_to_fix(facts, &finding->fix, dir);
    return finding;
}

static struct finding *report_major_mismatch(struct facts *facts, const struct failed_load *failed,
                                             const struct file *other)
{
    const char *name = path_basename(failed->wanted);
    const char *who = who_asks(facts, failed);
    int wanted_cuda = cuda_major_of_soname(name);
    const char *summary =
        format("%s needs %s, but only %s is installed", who, name, soname_of(other));
    if (is_in_family(name, FAMILY_CUDNN))
        summary = format("%s needs cuDNN %d (%s), but only cuDNN %d is installed", who,
                         library_major(name), name, library_major(soname_of(other)));
    else if (wanted_cuda && other->cuda_major && wanted_cuda != other->cuda_major)
        summary = format("%s needs CUDA %d's %s, but only CUDA %ld's is installed", who,
                         wanted_cuda, name, other->cuda_major);
    struct finding *finding = add_failed_load_finding(facts, failed, "major-mismatch", summary);
    if (wanted_cuda && other->cuda_major)
        finding->suspect = (struct suspect){.file = requesting_package_file(facts, failed),
                                            .right_cuda = (int)other->cuda_major};
    add_evidence(finding, "installed", describe_file(other));
    struct list also = fold_absent_libraries(facts, failed, finding);
    add_search_limits_hit(facts, finding);
    add_evidence(finding, "caution",
                 "do not link one name to the other: majors are not compatible");
    finding->fix = fix_for_other_major(facts, failed, also, other);
    return finding;
}

/* Removing one of two packages that share their files leaves the other listed, and empty. */
static struct finding *report_lost_file(struct facts *facts, const struct failed_load *failed,
                                        struct lost_file lost)
{
    struct finding *finding = add_failed_load_finding(
        facts, failed, "library-missing",
        format("%s needs %s, which is gone although %s is listed as installed",
               who_asks(facts, failed), path_basename(failed->wanted), lost.package->name));
    add_evidence(finding, "gone", lost.path);
    finding->fix.summary = format("reinstall %s", lost.package->name);
    list_add(&finding->fix.commands, reinstall_command(facts, lost.package));
    if (lost.path && !contains(failed->wanted, "/"))
        add_dir_unless_searched(facts, failed, &finding->fix, path_dirname(lost.path));
    return finding;
}

static struct finding *report_missing(struct facts *facts, const struct failed_load *failed)
{
    const struct host *host = &facts->model->trace->host;
    struct finding *finding = add_failed_load_finding(
        facts, failed, "library-missing",
        format("%s needs %s, which %s", who_asks(facts, failed), path_basename(failed->wanted),
               host->search_limits_hit.count ? "was not found" : "is not installed"));
    add_evidence(finding, "not in",
                 format("any of the %ld folders where such libraries are usually kept",
                        host->dirs_searched));
    add_search_limits_hit(facts, finding);
    /* Another package's build of the same file may not need it, as with a headless OpenCV. */
    if (failed->requester && !family_of(failed->wanted) &&
        !is_dlopen_proxy(failed->requester->file))
        finding->suspect.file = failed->requester->file;
    finding->fix = fix_by_installing(facts, failed, fold_absent_libraries(facts, failed, finding));
    return finding;
}

/* The library that needs the absent one may itself have pushed aside a copy that does not. */
static struct finding *report_wrong_dependent(struct facts *facts, const struct failed_load *failed)
{
    for (const struct requester *link = failed->requester;
         link && list_has(failed->replay.mapped, link); link = link->needed_by) {
        const struct requester *above =
            link->needed_by ? link->needed_by : requester_of(failed->load);
        struct shadowing shadowing = {link->file, shadowed_copies(facts, above, link->file), above,
                                      failed};
        bool was_searched_for = link->needed_by || !contains(failed->load->name, "/");
        if (!was_searched_for || !shadowing.better.count ||
            fix_shadowing(facts, shadowing).confidence != CONFIDENCE_CHECKED)
            continue;
        struct finding *finding =
            add_finding(facts, "library-shadowed", severity_of(failed), time_of_failed_load(failed),
                        format("the wrong copy of %s was found: it needs %s, which it cannot find",
                               title_of(link->file), path_basename(failed->wanted)));
        add_evidence(finding, "asked by", above ? describe_file(above->file) : NULL);
        explain_shadowing(facts, finding, shadowing);
        return finding;
    }
    return NULL;
}

static struct finding *diagnose_failed_load(struct facts *facts, const struct failed_load *failed)
{
    struct finding *shadowed = report_wrong_dependent(facts, failed);
    if (shadowed)
        return shadowed;
    struct copy copy = find_copy(facts, failed);
    struct finding *misfit =
        report_build_for_another_host(facts, failed, copy.kind == COPY_OUT_OF_REACH);
    if (misfit)
        return misfit;
    if (copy.kind == COPY_OUT_OF_REACH)
        return report_unreachable(facts, failed, copy.file);
    if (copy.kind == COPY_BY_ANOTHER_NAME)
        return report_name_mismatch(facts, failed, copy.file);
    struct lost_file lost = find_lost_file(facts, failed);
    if (!lost.package && copy.kind == COPY_OF_A_SIBLING)
        lost.package = owner_of(facts, copy.file);
    if (lost.package)
        return report_lost_file(facts, failed, lost);
    if (copy.kind == COPY_OF_ANOTHER_MAJOR)
        return report_major_mismatch(facts, failed, copy.file);
    return report_missing(facts, failed);
}

void diagnose_missing_libraries(struct facts *facts)
{
    /* A name that tells its CUDA major goes first: it can speak for those that do not. */
    EACH (struct failed_load, failed, facts->failed_loads)
        if (is_unfound(failed) && cuda_major_of_soname(failed->wanted))
            mark_explained(facts, failed, diagnose_failed_load(facts, failed));
    EACH (struct failed_load, failed, facts->failed_loads) {
        if (is_unfound(failed))
            mark_explained(facts, failed, diagnose_failed_load(facts, failed));
        if (failed->impact == IMPACT_CERTAIN && failed->is_explained)
            explain_calls_from(facts, failed->load->when);
    }
}
