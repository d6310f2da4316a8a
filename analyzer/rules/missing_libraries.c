/* Why a library could not be loaded: it is damaged, has another name, lies where the caller does
 * not look, is there only in another major, or is not installed. The first that fits wins. */
#include "rules/inquiry.h"

#include "base/quote.h"
#include "base/text.h"
#include "rules/install_fixes.h"
#include "rules/path_fixes.h"
#include "rules/releases.h"

static const char *soname_of(const struct file *file)
{
    return or_else(file->soname, path_name(file->path));
}

static bool is_name_tried(const struct need *need, const char *name)
{
    if (!equal(need->wanted, need->load->name))
        return equal(path_name(need->wanted), name);
    EACH (const struct load, load, need->attempts)
        if (equal(path_name(load->name), name))
            return true;
    return false;
}

static bool has_wanted_major(const struct need *need, const struct file *file)
{
    int major = library_major(soname_of(file));
    return library_major(need->wanted) < 0 || major < 0 || major == library_major(need->wanted) ||
           is_name_tried(need, soname_of(file));
}

static bool is_searched(const struct inquiry *inquiry, const struct need *need,
                        const struct file *file)
{
    const struct file *found =
        search_find(&inquiry->search, need->asker, path_name(file->path)).file;
    return found && equal(found->real, file->real);
}

/* Each test below says whether a file on disk is the kind of copy that one diagnosis needs. */

static bool is_the_library(const struct need *need, const struct file *file)
{
    return is_usable_copy(file) && is_name_tried(need, path_name(file->path)) &&
           has_wanted_major(need, file);
}

static bool is_damaged_copy(const struct need *need, const struct file *file)
{
    return file->problem && is_name_tried(need, path_name(file->path));
}

static bool is_it_by_another_name(const struct need *need, const struct file *file)
{
    const char *wanted = path_name(need->wanted);
    const char *soname = soname_of(file);
    bool is_unversioned = equal(format("%s.so", library_stem(soname)), wanted);
    return is_usable_copy(file) && !library_is_renamed(soname) &&
           (equal(soname, wanted) || is_unversioned ||
            (library_major(soname) >= 0 && starts_with(wanted, format("%s.", soname))));
}

static bool is_relative(const struct need *need, const struct file *file)
{
    const struct family *family = family_of(need->wanted);
    /* cuDNN 8 and 9 name their parts differently. */
    bool is_kin = family && family->id == FAMILY_CUDNN
                      ? family_of(file->path) == family
                      : equal(library_stem(file->path), library_stem(need->wanted));
    return is_kin && is_usable_copy(file) && !library_is_renamed(file->path) &&
           library_major(soname_of(file)) >= 0 && library_major(need->wanted) >= 0;
}

static bool is_another_major(const struct need *need, const struct file *file)
{
    return is_relative(need, file) && library_major(soname_of(file)) != library_major(need->wanted);
}

/* Its package is installed, so this one file of it has gone. */
static bool is_sibling(const struct need *need, const struct file *file)
{
    return need->asker && family_of(need->wanted) &&
           family_of(file->path) == family_of(need->wanted) &&
           family_of(need->asker->file->path) == family_of(need->wanted) &&
           !library_is_renamed(file->path) && file->package &&
           equal(path_folder(file->path), path_folder(need->asker->file->path));
}

static int merit(const struct inquiry *inquiry, const struct need *need, const struct file *file)
{
    const struct file *asker = need->asker ? need->asker->file : NULL;
    const struct python *python = inquiry->process->python;
    bool matches_loaded_parts = false;
    EACH (const struct object, object, inquiry->process->objects)
        matches_loaded_parts |= file->version && must_match_its_family(object->asker.file) &&
                                family_of(object->name) == family_of(file->path) &&
                                equal(release_of(object->asker.file), release_of(file));
    bool is_in_same_environment =
        file->package_root && ((asker && equal(file->package_root, asker->package_root)) ||
                               (python && starts_with(file->package_root, python->prefix)));
    bool is_for_another_cuda =
        asker && asker->cuda_major && file->cuda_major && asker->cuda_major != file->cuda_major;
    return matches_loaded_parts * 32 + is_searched(inquiry, need, file) * 16 +
           !is_for_another_cuda * 8 + is_in_same_environment * 4 +
           equal(library_stem(file->path), library_stem(need->wanted)) * 2 +
           equal(path_name(file->path), soname_of(file));
}

static const struct file *best_copy(const struct inquiry *inquiry, const struct need *need,
                                    bool (*fits)(const struct need *, const struct file *))
{
    const struct file *best = NULL;
    int best_merit = -1;
    EACH (const struct file, file, inquiry->model->trace->files) {
        int file_merit = fits(need, file) ? merit(inquiry, need, file) : -1;
        if (file_merit > best_merit || (best && file_merit == best_merit &&
                                        library_major(file->path) > library_major(best->path))) {
            best = file;
            best_merit = file_merit;
        }
    }
    return best;
}

static struct finding *add_need_finding(struct inquiry *inquiry, const struct need *need,
                                        const char *code, const char *summary)
{
    bool did_harm = need->harm == HARM_DONE;
    struct finding *finding = add_finding(
        inquiry, code, did_harm ? SEVERITY_CAUSE : SEVERITY_WARNING, moment_of_need(need), summary);
    const struct file *package = find_framework_build(inquiry, need, NULL).installed;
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
        add_evidence(finding, "caution",
                     "this was the last load before the program failed, but it may be unrelated");
    return finding;
}

static const char *who_asks(const struct inquiry *inquiry, const struct need *need)
{
    const struct file *package = find_framework_build(inquiry, need, NULL).installed;
    bool is_guessed = package && (!need->asker || package != need->asker->file);
    return is_guessed ? package->package : name_of_asker(inquiry, need->asker);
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
        finding->fix = fix_by_adding_folder(inquiry, (struct aim){family_of(name), need}, folder);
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
    add_evidence(finding, "caution",
                 "do not link one name to the other: majors are not compatible");
    struct framework_build build = find_framework_build(inquiry, need, other);
    if (!build.replacement) {
        finding->fix = fix_by_installing(inquiry, need);
        finding->fix.summary =
            format("%s, or use a build made for %s", finding->fix.summary, soname_of(other));
        return;
    }
    finding->fix.summary = format("replace %s %s with %s", build.installed->package,
                                  or_else(build.installed->package_version, ""), build.replacement);
    if (!starts_with(build.replacement, build.installed->package))
        list_add(&finding->fix.commands, uninstall_command(inquiry, build.installed));
    list_add(&finding->fix.commands, install_command(inquiry, build.installed, build.replacement));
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
        finding->fix = fix_by_installing(inquiry, need);
        return;
    }
    finding->fix.summary = format("reinstall %s, which it is part of", sibling->package);
    list_add(&finding->fix.commands, reinstall_command(inquiry, sibling));
}

static const struct file *damaged_copy_in_search(const struct inquiry *inquiry,
                                                 const struct need *need)
{
    const struct file *copy = best_copy(inquiry, need, is_damaged_copy);
    struct list places = search_places(&inquiry->search, need->asker);
    if (copy && copy == disk_file(inquiry->search.disk, need->wanted))
        return copy;
    EACH (const struct place, place, places)
        if (copy && place->folder &&
            equal(disk_real_folder(inquiry->search.disk, place->folder), path_folder(copy->path)))
            return copy;
    return NULL;
}

static void judge_not_found(struct inquiry *inquiry, const struct need *need)
{
    const struct file *sibling = best_copy(inquiry, need, is_sibling);
    const struct file *copy;
    if ((copy = best_copy(inquiry, need, is_the_library)))
        report_unreachable(inquiry, need, copy);
    else if ((copy = damaged_copy_in_search(inquiry, need)))
        report_broken(inquiry, need, copy);
    else if ((copy = best_copy(inquiry, need, is_it_by_another_name)))
        report_name_mismatch(inquiry, need, copy);
    else if (!sibling && (copy = best_copy(inquiry, need, is_another_major)))
        report_major_mismatch(inquiry, need, copy);
    else
        report_missing(inquiry, need, sibling);
}

void judge_missing_libraries(struct inquiry *inquiry)
{
    EACH (struct need, need, inquiry->needs) {
        if (need->harm == HARM_NONE || need->is_explained || need->kind == NEED_REFUSED)
            continue;
        if (need->kind == NEED_UNUSABLE)
            report_broken(inquiry, need, need->file);
        else
            judge_not_found(inquiry, need);
        need->is_explained = true;
        if (need->harm == HARM_DONE)
            explain_calls_from(inquiry, need->load->moment);
    }
}
