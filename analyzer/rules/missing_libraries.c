/* The findings for a library that could not be loaded: it is damaged, lies where the caller does
 * not look, has another name, is there only in another major, or is not installed. */
#include "rules/inquiry.h"

#include "base/quote.h"
#include "base/text.h"
#include "rules/copies.h"
#include "rules/install_fixes.h"
#include "rules/path_fixes.h"

static struct finding *add_need_finding(struct inquiry *inquiry, const struct need *need,
                                        const char *code, const char *summary)
{
    bool did_harm = need->harm == HARM_DONE;
    struct finding *finding = add_finding(
        inquiry, code, did_harm ? SEVERITY_CAUSE : SEVERITY_WARNING, moment_of_need(need), summary);
    const struct file *package = package_behind(inquiry, need);
    const struct file *asker = need->asker ? need->asker->file : NULL;
    finding->leaves_doubt = !did_harm;
    if (package && package != asker)
        add_evidence(finding, "asked by",
                     format("%s %s, it seems: the call came through %s", package->package,
                            or_else(package->package_version, ""),
                            asker ? path_name(asker->path) : "unknown code"));
    else if (asker)
        add_evidence(finding, equal(need->wanted, need->load->name) ? "asked by" : "needed by",
                     describe_file(asker));
    if (asker && !equal(need->wanted, need->load->name) &&
        !equal(path_name(asker->path), path_name(need->load->name)))
        add_evidence(finding, "loading", need->load->name);
    if (!contains(need->wanted, "/") && need->kind == NEED_NOT_FOUND)
        add_evidence(finding, "searched", describe_search(inquiry, need->asker));
    add_call_evidence(finding, "led to", need->symptom);
    if (!did_harm)
        add_evidence(finding, "caution", "the program may have expected this load to fail");
    return finding;
}

static const char *who_asks(const struct inquiry *inquiry, const struct need *need)
{
    const struct file *package = package_behind(inquiry, need);
    bool is_guessed = package && (!need->asker || package != need->asker->file);
    return is_guessed ? package->package : name_of_asker(inquiry, need->asker);
}

static bool is_open(const struct need *need)
{
    return need->harm != HARM_NONE && !need->is_explained && need->kind != NEED_REFUSED;
}

static void fold_into(struct finding *finding, struct need *other)
{
    other->is_explained = true;
    if (moment_of_need(other).order > finding->moment.order)
        finding->moment = moment_of_need(other);
}

static bool lacks_a_package(const struct inquiry *inquiry, const struct need *need, int cuda)
{
    int own_cuda = cuda_major_of_soname(need->wanted);
    enum copy_kind kind = find_copy(inquiry, need).kind;
    return family_of(need->wanted) && !is_in_family(need->wanted, FAMILY_DRIVER) &&
           (!own_cuda || own_cuda == cuda) && (kind == COPY_OF_ANOTHER_MAJOR || kind == COPY_NONE);
}

/* One absent CUDA shows as many failed loads, and the loader names only a file's first. Returns
 * the other sonames that are lacking, which the finding then covers. */
static struct list fold_absent_libraries(struct inquiry *inquiry, const struct need *need,
                                         struct finding *finding)
{
    struct list names = {0};
    int cuda = cuda_major_of_soname(need->wanted);
    if (!family_of(need->wanted))
        return names;
    EACH (struct need, other, inquiry->needs) {
        if (other != need && is_open(other) && other->harm == need->harm &&
            lacks_a_package(inquiry, other, cuda)) {
            list_add_text_once(
                &names, equal(other->wanted, need->wanted) ? NULL : path_name(other->wanted));
            fold_into(finding, other);
        }
    }
    struct list needed = need->asker ? need->asker->file->needed : (struct list){0};
    struct loaded loaded = loaded_before(inquiry->process, need->load->moment.order);
    EACH (const char, name, needed) {
        struct need next = {.load = need->load, .wanted = name, .asker = need->asker};
        if (!equal(name, need->wanted) && !table_get(&loaded.by_name, name) &&
            lacks_a_package(inquiry, &next, cuda ? cuda : cuda_major_of_soname(name)))
            list_add_text_once(&names, name);
    }
    add_evidence(finding, "also lacks", names.count ? join(names, ", ") : NULL);
    return names;
}

/* Two fixes that each set the whole variable would undo one another. */
static struct aim fold_unreachable_libraries(struct inquiry *inquiry, const struct need *need,
                                             const char *folder, struct finding *finding)
{
    struct aim aim = {.family = family_of(need->wanted), .need = need};
    EACH (struct need, other, inquiry->needs) {
        if (other == need || !is_open(other) || other->harm != need->harm ||
            contains(other->wanted, "/"))
            continue;
        struct copy copy = find_copy(inquiry, other);
        if (copy.kind != COPY_OUT_OF_REACH)
            continue;
        const char *its_folder = path_folder(copy.file->path);
        list_add(&aim.other_needs, other);
        list_add_text_once(&aim.other_folders, equal(its_folder, folder) ? NULL : its_folder);
        add_evidence(finding, "likewise",
                     equal(other->wanted, need->wanted) ? NULL : describe_file(copy.file));
        fold_into(finding, other);
    }
    return aim;
}

static void report_broken(struct inquiry *inquiry, const struct need *need, const struct file *file)
{
    struct finding *finding =
        add_need_finding(inquiry, need, "library-broken",
                         format("%s cannot be loaded: %s", path_name(file->path), file->problem));
    add_evidence(finding, "file", describe_file(file));
    finding->fix.summary = file->package ? format("reinstall %s", file->package)
                                         : "reinstall whatever put that file there, or remove it";
    if (file->package)
        list_add(&finding->fix.commands, reinstall_command(inquiry, file));
}

static void report_unreachable(struct inquiry *inquiry, const struct need *need,
                               const struct file *copy)
{
    const char *name = path_name(copy->path);
    const char *folder = path_folder(copy->path);
    struct finding *finding = add_need_finding(
        inquiry, need, "library-unreachable",
        format("%s is installed, but not where %s looks", name, who_asks(inquiry, need)));
    add_evidence(finding, "found in", format("%s%s", folder, describe_origin(copy)));
    const char *set_later = variable_at(inquiry->process, "LD_LIBRARY_PATH", need->load->moment);
    if (set_later && !equal(set_later, inquiry->search.library_path))
        add_evidence(
            finding, "too late",
            format("the program set LD_LIBRARY_PATH to \"%s\" itself, but the loader reads "
                   "it only when the process starts",
                   set_later));
    if (contains(need->wanted, "/"))
        finding->fix.summary =
            format("it asks for exactly %s; point it at %s instead", need->wanted, copy->path);
    else if (contains(folder, ":") || contains(folder, ";"))
        finding->fix.summary = "move the library: LD_LIBRARY_PATH cannot hold a folder with : or ;";
    else
        finding->fix = fix_by_adding_folder(
            inquiry, fold_unreachable_libraries(inquiry, need, folder, finding), folder);
}

static void report_name_mismatch(struct inquiry *inquiry, const struct need *need,
                                 const struct file *copy)
{
    const char *folder = path_folder(copy->path);
    const char *link = contains(need->wanted, "/") ? need->wanted : path_join(folder, need->wanted);
    struct finding *finding = add_need_finding(
        inquiry, need, "name-mismatch",
        format("%s asks for %s, which is installed only as %s", who_asks(inquiry, need),
               path_name(need->wanted), path_name(copy->path)));
    add_evidence(finding, "found", describe_file(copy));
    finding->fix.summary = "give the library that name too";
    list_add(&finding->fix.commands,
             format("ln -s -- %s %s", shell_word(copy->path), shell_word(link)));
    /* A new link is not in ld.so.cache, so its folder has to be searched directly. */
    struct found found = search_find(&inquiry->search, need->asker, path_name(copy->path));
    if (!contains(need->wanted, "/") && (found.file != copy || found.by == BY_CACHE))
        add_folder_to_fix(inquiry, &finding->fix, folder);
}

static void report_major_mismatch(struct inquiry *inquiry, const struct need *need,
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
    else if (wanted_cuda && other->cuda_major)
        summary = format("%s needs CUDA %d's %s, but only CUDA %ld's is installed", who,
                         wanted_cuda, name, other->cuda_major);
    struct finding *finding = add_need_finding(inquiry, need, "major-mismatch", summary);
    add_evidence(finding, "installed", describe_file(other));
    struct list also = fold_absent_libraries(inquiry, need, finding);
    add_evidence(finding, "caution",
                 "do not link one name to the other: majors are not compatible");
    const struct file *framework = package_behind(inquiry, need);
    const char *replacement = replacement_build(framework, need, other);
    if (!replacement) {
        finding->fix = fix_by_installing(inquiry, need, also);
        finding->fix.summary =
            format("%s, or use a build made for %s", finding->fix.summary, soname_of(other));
        return;
    }
    finding->fix.summary = format("replace %s %s with %s", framework->package,
                                  or_else(framework->package_version, ""), replacement);
    if (!starts_with(replacement, framework->package))
        list_add(&finding->fix.commands, uninstall_command(inquiry, framework));
    list_add(&finding->fix.commands, install_command(inquiry, framework, replacement));
    if (!is_searched(inquiry, need, other))
        add_folder_to_fix(inquiry, &finding->fix, path_folder(other->path));
}

static void report_missing(struct inquiry *inquiry, const struct need *need,
                           const struct file *sibling)
{
    struct finding *finding =
        add_need_finding(inquiry, need, "library-missing",
                         format("%s needs %s, which is not installed", who_asks(inquiry, need),
                                path_name(need->wanted)));
    add_evidence(finding, "not in",
                 format("any of the %ld folders where such libraries are usually kept",
                        inquiry->model->trace->host.folders_searched));
    if (!sibling) {
        finding->fix =
            fix_by_installing(inquiry, need, fold_absent_libraries(inquiry, need, finding));
        return;
    }
    finding->fix.summary = format("reinstall %s, which it is part of", sibling->package);
    list_add(&finding->fix.commands, reinstall_command(inquiry, sibling));
}

static void judge_need(struct inquiry *inquiry, struct need *need)
{
    struct copy copy = find_copy(inquiry, need);
    switch (copy.kind) {
    case COPY_DAMAGED:
        report_broken(inquiry, need, copy.file);
        break;
    case COPY_OUT_OF_REACH:
        report_unreachable(inquiry, need, copy.file);
        break;
    case COPY_BY_ANOTHER_NAME:
        report_name_mismatch(inquiry, need, copy.file);
        break;
    case COPY_OF_ANOTHER_MAJOR:
        report_major_mismatch(inquiry, need, copy.file);
        break;
    case COPY_OF_A_SIBLING:
    case COPY_NONE:
        report_missing(inquiry, need, copy.file);
        break;
    }
    need->is_explained = true;
}

void judge_missing_libraries(struct inquiry *inquiry)
{
    /* A name that tells its CUDA major goes first: it can speak for those that do not. */
    EACH (struct need, need, inquiry->needs)
        if (is_open(need) && cuda_major_of_soname(need->wanted))
            judge_need(inquiry, need);
    EACH (struct need, need, inquiry->needs) {
        if (is_open(need))
            judge_need(inquiry, need);
        if (need->harm == HARM_DONE && need->is_explained)
            explain_calls_from(inquiry, need->load->moment);
    }
}
