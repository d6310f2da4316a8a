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

static bool is_unfound(const struct need *need)
{
    return is_open(need) && need->kind == NEED_NOT_FOUND;
}

/* One absent CUDA shows as many failed loads, and the loader names only a file's first. Returns
 * the other sonames that are lacking, which the finding then covers. */
static struct list fold_absent_libraries(struct inquiry *inquiry, const struct need *need,
                                         struct finding *finding)
{
    struct list names = absent_neighbours(inquiry, need);
    EACH (struct need, other, inquiry->needs) {
        if (other != need && family_of(need->wanted) && is_unfound(other) &&
            other->harm == need->harm &&
            lacks_a_package(inquiry, other, cuda_major_of_soname(need->wanted))) {
            list_add_text_once(
                &names, equal(other->wanted, need->wanted) ? NULL : path_name(other->wanted));
            fold_into(finding, other);
        }
    }
    add_evidence(finding, "also lacks", names.count ? join(names, ", ") : NULL);
    return names;
}

static struct finding *report_name_mismatch(struct inquiry *inquiry, const struct need *need,
                                            const struct file *copy)
{
    const char *folder = path_folder(copy->path);
    const char *link = path_join(
        contains(need->wanted, "/") ? inquiry->search.cwd : folder,
        expand_tokens(&inquiry->search, need->asker ? need->asker->file : inquiry->search.program,
                      need->wanted));
    struct finding *finding = add_need_finding(
        inquiry, need, "name-mismatch",
        format("%s asks for %s, which is installed only as %s", who_asks(inquiry, need),
               path_name(need->wanted), path_name(copy->path)));
    add_evidence(finding, "found", describe_file(copy));
    finding->fix.summary = "give the library that name too";
    list_add(&finding->fix.commands, format("%sln -s -- %s %s", sudo_to_change(inquiry, link),
                                            shell_word(copy->path), shell_word(link)));
    /* A new link is not in ld.so.cache, so its folder has to be searched directly. */
    if (!contains(need->wanted, "/") && !search_includes(&inquiry->search, need->asker, folder))
        add_folder_to_fix(inquiry, &finding->fix, folder);
    return finding;
}

static struct finding *report_major_mismatch(struct inquiry *inquiry, const struct need *need,
                                             const struct file *other)
{
    const char *name = path_name(need->wanted);
    const char *who = who_asks(inquiry, need);
    int wanted_cuda = cuda_major_of_soname(name);
    const char *summary =
        format("%s needs %s, but only %s is installed", who, name, soname_of(other));
    if (is_in_family(name, FAMILY_CUDNN))
        summary = format("%s needs cuDNN %d (%s), but only cuDNN %d is installed", who,
                         library_major(name), name, library_major(soname_of(other)));
    else if (wanted_cuda && other->cuda_major && wanted_cuda != other->cuda_major)
        summary = format("%s needs CUDA %d's %s, but only CUDA %ld's is installed", who,
                         wanted_cuda, name, other->cuda_major);
    struct finding *finding = add_need_finding(inquiry, need, "major-mismatch", summary);
    if (wanted_cuda && other->cuda_major)
        finding->suspect = (struct suspect){.file = package_behind(inquiry, need),
                                            .right_cuda = (int)other->cuda_major};
    add_evidence(finding, "installed", describe_file(other));
    struct list also = fold_absent_libraries(inquiry, need, finding);
    add_search_shortfalls(inquiry, finding);
    add_evidence(finding, "caution",
                 "do not link one name to the other: majors are not compatible");
    finding->fix = fix_for_other_major(inquiry, need, also, other);
    return finding;
}

/* Removing one of two packages that share their files leaves the other listed, and empty. */
static struct finding *report_lost_file(struct inquiry *inquiry, const struct need *need,
                                        struct lost_file lost)
{
    struct finding *finding = add_need_finding(
        inquiry, need, "library-missing",
        format("%s needs %s, which is gone although %s is listed as installed",
               who_asks(inquiry, need), path_name(need->wanted), lost.package->name));
    add_evidence(finding, "gone", lost.path);
    finding->fix.summary = format("reinstall %s", lost.package->name);
    list_add(&finding->fix.commands, reinstall_command(inquiry, lost.package));
    if (lost.path && !contains(need->wanted, "/"))
        add_folder_unless_searched(inquiry, need, &finding->fix, path_folder(lost.path));
    return finding;
}

static struct finding *report_missing(struct inquiry *inquiry, const struct need *need)
{
    const struct host *host = &inquiry->model->trace->host;
    struct finding *finding = add_need_finding(
        inquiry, need, "library-missing",
        format("%s needs %s, which %s", who_asks(inquiry, need), path_name(need->wanted),
               host->search_shortfalls.count ? "was not found" : "is not installed"));
    add_evidence(finding, "not in",
                 format("any of the %ld folders where such libraries are usually kept",
                        host->folders_searched));
    add_search_shortfalls(inquiry, finding);
    /* Another package's build of the same file may not need it, as with a headless OpenCV. */
    if (need->asker && !family_of(need->wanted) && !is_go_between(need->asker->file))
        finding->suspect.file = need->asker->file;
    finding->fix = fix_by_installing(inquiry, need, fold_absent_libraries(inquiry, need, finding));
    return finding;
}

/* The library that needs the absent one may itself have pushed aside a copy that does not. */
static struct finding *report_wrong_needer(struct inquiry *inquiry, const struct need *need)
{
    for (const struct asker *link = need->asker; link && list_has(need->replay.mapped, link);
         link = link->needed_by) {
        const struct asker *above = link->needed_by ? link->needed_by : asker_of(need->load);
        struct shadowing shadowing = {link->file, copies_behind(inquiry, above, link->file), above,
                                      need};
        bool was_searched_for = link->needed_by || !contains(need->load->name, "/");
        if (!was_searched_for || !shadowing.better.count ||
            fix_shadowing(inquiry, shadowing).confidence != CONFIDENCE_CHECKED)
            continue;
        struct finding *finding =
            add_finding(inquiry, "library-shadowed", severity_of(need), moment_of_need(need),
                        format("the wrong copy of %s was found: it needs %s, which it cannot find",
                               title_of(link->file), path_name(need->wanted)));
        add_evidence(finding, "asked by", above ? describe_file(above->file) : NULL);
        explain_shadowing(inquiry, finding, shadowing);
        return finding;
    }
    return NULL;
}

static struct finding *judge_need(struct inquiry *inquiry, const struct need *need)
{
    struct finding *shadowed = report_wrong_needer(inquiry, need);
    if (shadowed)
        return shadowed;
    struct copy copy = find_copy(inquiry, need);
    struct finding *misfit =
        report_build_for_another_host(inquiry, need, copy.kind == COPY_OUT_OF_REACH);
    if (misfit)
        return misfit;
    if (copy.kind == COPY_OUT_OF_REACH)
        return report_unreachable(inquiry, need, copy.file);
    if (copy.kind == COPY_BY_ANOTHER_NAME)
        return report_name_mismatch(inquiry, need, copy.file);
    struct lost_file lost = find_lost_file(inquiry, need);
    if (!lost.package && copy.kind == COPY_OF_A_SIBLING)
        lost.package = owner_of(inquiry, copy.file);
    if (lost.package)
        return report_lost_file(inquiry, need, lost);
    if (copy.kind == COPY_OF_ANOTHER_MAJOR)
        return report_major_mismatch(inquiry, need, copy.file);
    return report_missing(inquiry, need);
}

void judge_missing_libraries(struct inquiry *inquiry)
{
    /* A name that tells its CUDA major goes first: it can speak for those that do not. */
    EACH (struct need, need, inquiry->needs)
        if (is_unfound(need) && cuda_major_of_soname(need->wanted))
            close_need(inquiry, need, judge_need(inquiry, need));
    EACH (struct need, need, inquiry->needs) {
        if (is_unfound(need))
            close_need(inquiry, need, judge_need(inquiry, need));
        if (need->harm == HARM_DONE && need->is_explained)
            explain_calls_from(inquiry, need->load->moment);
    }
}
