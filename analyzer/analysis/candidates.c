#include "analysis/candidates.h"

#include <string.h>

#include "analysis/failed_load.h"
#include "analysis/libraries.h"
#include "analysis/owners.h"
#include "analysis/releases.h"
#include "base/text.h"
#include "loader/disk.h"
#include "loader/replay.h"
#include "loader/search.h"
#include "model/gpus.h"
#include "model/loads.h"
#include "nvidia/libraries.h"

static bool is_name_tried(const struct failed_load *failed, const char *name)
{
    if (!equal(failed->wanted, failed->load->name))
        return equal(path_basename(failed->wanted), name);
    EACH (const struct load, load, failed->attempts)
        if (equal(path_basename(load->name), name))
            return true;
    return false;
}

static bool has_wanted_major(const struct failed_load *failed, const struct file *file)
{
    int major = library_major(soname_of(file));
    return library_major(failed->wanted) < 0 || major < 0 ||
           major == library_major(failed->wanted) || is_name_tried(failed, soname_of(file));
}

bool is_searched(const struct facts *facts, const struct failed_load *failed,
                 const struct file *file)
{
    const struct file *found =
        search_find(&facts->search, failed->requester, path_basename(file->path)).file;
    return is_same_file(found, file);
}

/* Each predicate below says whether a file on disk is one kind of candidate for the failed load. */

static bool is_the_library(const struct failed_load *failed, const struct file *file)
{
    return is_usable_copy(file) && is_name_tried(failed, path_basename(file->path)) &&
           !has_wrong_soname(file) && !is_same_file(file, failed->file) &&
           has_wanted_major(failed, file);
}

static bool is_damaged_copy(const struct failed_load *failed, const struct file *file)
{
    return file->problem && is_name_tried(failed, path_basename(file->path));
}

static bool is_it_by_another_name(const struct failed_load *failed, const struct file *file)
{
    const char *wanted = path_basename(failed->wanted);
    const char *soname = soname_of(file);
    bool is_unversioned = equal(format("%s.so", library_stem(soname)), wanted);
    return is_usable_copy(file) && !library_is_renamed(soname) &&
           (equal(soname, wanted) || is_unversioned ||
            (library_major(soname) >= 0 && starts_with(wanted, format("%s.", soname))));
}

/* Whether one version is the other, or a longer form of it, as 9.1.0 is of 9. "" fits any. */
static bool versions_agree(const char *a, const char *b)
{
    return !*a || !*b || starts_with(format("%s.", a), format("%s.", b)) ||
           starts_with(format("%s.", b), format("%s.", a));
}

/* A wheel's build renames the libraries that it bundles and the DT_NEEDED entries for them, but not
 * the names that they pass to dlopen. Another package's renamed copy is private to it, and may be
 * only a part of the library. */
static bool is_renamed_for_requester(const struct failed_load *failed, const struct file *file)
{
    const struct file *requester = failed->requester ? failed->requester->file : NULL;
    if (!requester || !library_is_renamed(file->path) || library_is_renamed(failed->wanted) ||
        !equal(library_stem(file->path), library_stem(failed->wanted)) || !is_usable_copy(file) ||
        is_same_file(file, requester) ||
        !versions_agree(library_suffix(file->path), library_suffix(failed->wanted)))
        return false;
    return equal(path_dirname(file->path), path_dirname(requester->path)) ||
           (file->package && equal(file->package, requester->package) &&
            equal(file->package_root, requester->package_root));
}

static bool is_related(const struct failed_load *failed, const struct file *file)
{
    const struct family *family = family_of(failed->wanted);
    /* cuDNN 8 and 9 name their parts differently. */
    bool is_same_family = family && family->id == FAMILY_CUDNN
                              ? family_of(file->path) == family
                              : equal(library_stem(file->path), library_stem(failed->wanted));
    return is_same_family && is_usable_copy(file) && !library_is_renamed(file->path) &&
           library_major(soname_of(file)) >= 0 && library_major(failed->wanted) >= 0;
}

static bool has_soname_per_release(const char *name)
{
    const struct family *family = family_of(name);
    return family && equal(library_stem(name), family->per_release_stem);
}

static bool is_another_major(const struct failed_load *failed, const struct file *file)
{
    if (!is_related(failed, file))
        return false;
    /* Some sonames have several numbers, all of which count: libcudart.so.10.1 and .10.2. */
    const char *wanted = library_suffix(failed->wanted);
    const char *found = library_suffix(soname_of(file));
    return library_major(soname_of(file)) != library_major(failed->wanted) ||
           (!equal(wanted, found) && split(wanted, ".").count == split(found, ".").count &&
            !has_soname_per_release(failed->wanted));
}

/* Whether the file is another part of the wanted library, installed beside the requester. */
static bool is_sibling(const struct failed_load *failed, const struct file *file)
{
    return failed->requester && family_of(failed->wanted) &&
           family_of(file->path) == family_of(failed->wanted) &&
           family_of(failed->requester->file->path) == family_of(failed->wanted) &&
           !library_is_renamed(file->path) && file->package &&
           equal(path_dirname(file->path), path_dirname(failed->requester->file->path));
}

/* Whether the file is one of the parts that the missing one must match: it lies beside the
 * requester, which is such a part or their dispatcher. */
static bool is_matching_part(const struct failed_load *failed, const struct file *file)
{
    const struct file *requester = failed->requester ? failed->requester->file : NULL;
    const struct family *family = family_of(failed->wanted);
    return requester && family && family_of(requester->path) == family &&
           family_of(file->path) == family && must_match_its_family(file) && !file->problem &&
           library_major(soname_of(file)) == library_major(failed->wanted) &&
           equal(path_dirname(file->path), path_dirname(requester->path));
}

static int score_of(const struct facts *facts, const struct failed_load *failed,
                    const struct file *file)
{
    const struct file *requester = failed->requester ? failed->requester->file : NULL;
    bool matches_loaded_parts = false;
    EACH (const struct object, object, facts->process->objects)
        matches_loaded_parts |= file->version && must_match_its_family(object->requester.file) &&
                                family_of(object->name) == family_of(file->path) &&
                                equal(release_of(object->requester.file), release_of(file));
    bool is_in_same_environment =
        file->package_root && ((requester && equal(file->package_root, requester->package_root)) ||
                               is_in_environment(facts, file->package_root));
    bool is_for_another_cuda = requester && requester->cuda_major && file->cuda_major &&
                               requester->cuda_major != file->cuda_major;
    bool fits = !requester || !disk_missing_symbol(facts->search.disk, requester, file);
    return fits * 64 + matches_loaded_parts * 32 + is_searched(facts, failed, file) * 16 +
           !is_for_another_cuda * 8 + is_in_same_environment * 4 +
           equal(library_stem(file->path), library_stem(failed->wanted)) * 2 +
           equal(path_basename(file->path), soname_of(file));
}

static const struct file *best_copy(const struct facts *facts, const struct failed_load *failed,
                                    bool (*fits)(const struct failed_load *, const struct file *))
{
    const struct file *best = NULL;
    int best_score = -1;
    EACH (const struct file, file, facts->model->trace->files) {
        int file_score = fits(failed, file) ? score_of(facts, failed, file) : -1;
        if (file_score > best_score || (best && file_score == best_score &&
                                        library_major(file->path) > library_major(best->path))) {
            best = file;
            best_score = file_score;
        }
    }
    return best;
}

/* The process must not get a second driver, so this one counts even if it is cuda-compat's. */
static const struct file *driver_in_use(const struct facts *facts)
{
    const struct file *driver = facts->driver && !facts->driver->is_stale
                                    ? facts->driver->requester.file
                                    : search_find(&facts->search, NULL, "libcuda.so.1").file;
    return driver && !driver->problem && kind_of_driver(driver) != DRIVER_STUB ? driver : NULL;
}

const struct file *find_bundled_copy(const struct facts *facts, const struct failed_load *failed)
{
    return best_copy(facts, failed, is_renamed_for_requester);
}

const struct file *find_whole_copy(const struct facts *facts, const struct failed_load *failed)
{
    return best_copy(facts, failed, is_the_library);
}

const struct file *find_copy_by_another_name(const struct facts *facts,
                                             const struct failed_load *failed)
{
    const struct file *bundled = find_bundled_copy(facts, failed);
    if (bundled)
        return bundled;
    const struct file *driver = equal(failed->wanted, "libcuda.so") ? driver_in_use(facts) : NULL;
    return driver ? driver : best_copy(facts, failed, is_it_by_another_name);
}

const struct file *find_damaged_copy(const struct facts *facts, const struct failed_load *failed)
{
    if (failed->kind != FAILED_NOT_FOUND)
        return failed->kind == FAILED_UNUSABLE ? failed->file : NULL;
    EACH (const struct file, file, facts->model->trace->files)
        if (is_damaged_copy(failed, file) &&
            (file == disk_file(facts->search.disk, failed->wanted) ||
             search_includes(&facts->search, failed->requester, path_dirname(file->path))) &&
            /* A multi-architecture system normally has other CPUs' libraries on the search path. */
            !(file->real && starts_with(file->path, "/usr/lib") && file->size))
            return file;
    return NULL;
}

const struct file *find_sibling(const struct facts *facts, const struct failed_load *failed)
{
    return best_copy(facts, failed, is_sibling);
}

const struct file *find_matching_part(const struct facts *facts, const struct failed_load *failed)
{
    return best_copy(facts, failed, is_matching_part);
}

bool is_of_another_release(const struct facts *facts, const struct failed_load *failed,
                           const struct file *copy)
{
    const struct file *part = find_matching_part(facts, failed);
    return part && part->version && copy->version && !equal(release_of(part), release_of(copy));
}

const struct file *find_other_major(const struct facts *facts, const struct failed_load *failed)
{
    return best_copy(facts, failed, is_another_major);
}

struct copy find_copy(const struct facts *facts, const struct failed_load *failed)
{
    const struct file *file = find_whole_copy(facts, failed);
    if (file && !find_bundled_copy(facts, failed))
        return (struct copy){COPY_OUT_OF_REACH, file};
    if ((file = find_copy_by_another_name(facts, failed)))
        return (struct copy){COPY_BY_ANOTHER_NAME, file};
    if ((file = find_sibling(facts, failed)))
        return (struct copy){COPY_OF_A_SIBLING, file};
    file = find_other_major(facts, failed);
    return (struct copy){file ? COPY_OF_ANOTHER_MAJOR : COPY_NONE, file};
}

struct lost_file find_lost_file(const struct facts *facts, const struct failed_load *failed)
{
    const char *requesters_root = failed->requester ? failed->requester->file->package_root : NULL;
    EACH (const struct package, package, facts->model->trace->packages)
        EACH (const char, path, package->lost_files)
            if (is_name_tried(failed, path_basename(path)) &&
                (equal(package->root, requesters_root) || equal(package->root, "/") ||
                 is_in_environment(facts, package->root)))
                return (struct lost_file){package, path};
    return (struct lost_file){0};
}

bool lacks_a_package(const struct facts *facts, const struct failed_load *failed, int cuda)
{
    int own_cuda = cuda_major_of_soname(failed->wanted);
    if (!family_of(failed->wanted) || is_in_family(failed->wanted, FAMILY_DRIVER) ||
        (own_cuda && cuda && own_cuda != cuda) || find_lost_file(facts, failed).package)
        return false;
    enum copy_kind kind = find_copy(facts, failed).kind;
    return kind == COPY_OF_ANOTHER_MAJOR || kind == COPY_NONE;
}

LIST(const char) unloaded_neighbours(const struct facts *facts, const struct failed_load *failed)
{
    LIST(const char) names = {0};
    LIST(const char) needed = failed->requester ? failed->requester->file->needed : EMPTY_LIST;
    struct loaded loaded = loaded_before(facts->process, failed->load->when.order);
    EACH (const char, name, needed)
        if (!equal(name, failed->wanted) && !loaded_file(&loaded, name))
            list_add(&names, name);
    return names;
}

LIST(const char) absent_neighbours(const struct facts *facts, const struct failed_load *failed)
{
    LIST(const char) names =
        family_of(failed->wanted) ? unloaded_neighbours(facts, failed) : EMPTY_LIST;
    LIST(const char) absent = {0};
    EACH (const char, name, names)
        if (lacks_a_package(facts, failed_load_for_name(failed, name, failed->requester),
                            cuda_major_of_soname(failed->wanted)))
            list_add(&absent, name);
    return absent;
}

LIST(const char) dirs_of_release(const struct facts *facts, const struct failed_load *failed,
                                 LIST(const char) also, const struct file *installed)
{
    LIST(const struct file) copies = {0};
    LIST(const char) dirs = {0};
    LIST(const char) names = unloaded_neighbours(facts, failed);
    list_add_all(&names, also);
    list_add(&copies, installed);
    EACH (const char, name, names)
        if (family_of(name) && !is_in_family(name, FAMILY_DRIVER))
            list_add(&copies,
                     find_copy(facts, failed_load_for_name(failed, name, failed->requester)).file);
    EACH (const struct file, copy, copies)
        if (!is_searched(facts, failed, copy))
            list_add_text_once(&dirs, path_dirname(copy->path));
    return dirs;
}

const struct file *newer_copy_in_environment(const struct facts *facts, const struct file *loaded)
{
    EACH (const struct file, file, facts->model->trace->files)
        if (loaded->version && file->version && is_in_environment(facts, file->package_root) &&
            equal(file->soname, loaded->soname) &&
            strverscmp(release_of(file), release_of(loaded)) > 0)
            return file;
    return NULL;
}
