#include "analysis/candidates.h"

#include "analysis/owners.h"
#include "analysis/releases.h"
#include "base/text.h"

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

bool is_searched(const struct inquiry *inquiry, const struct need *need, const struct file *file)
{
    const struct file *found =
        search_find(&inquiry->search, need->asker, path_name(file->path)).file;
    return is_same_file(found, file);
}

/* Each test below says whether a file on disk is the kind of copy that one diagnosis needs. */

static bool is_the_library(const struct need *need, const struct file *file)
{
    return is_usable_copy(file) && is_name_tried(need, path_name(file->path)) && !is_poser(file) &&
           !is_same_file(file, need->file) && has_wanted_major(need, file);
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
    if (!is_relative(need, file))
        return false;
    /* Some sonames have several numbers, all of which count: libcudart.so.10.1 and .10.2. */
    const char *wanted = library_suffix(need->wanted);
    const char *found = library_suffix(soname_of(file));
    return library_major(soname_of(file)) != library_major(need->wanted) ||
           (!equal(wanted, found) && split(wanted, ".").count == split(found, ".").count &&
            !equal(library_stem(need->wanted), "libnvrtc-builtins"));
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
    bool matches_loaded_parts = false;
    EACH (const struct object, object, inquiry->process->objects)
        matches_loaded_parts |= file->version && must_match_its_family(object->asker.file) &&
                                family_of(object->name) == family_of(file->path) &&
                                equal(release_of(object->asker.file), release_of(file));
    bool is_in_same_environment =
        file->package_root && ((asker && equal(file->package_root, asker->package_root)) ||
                               is_in_environment(inquiry, file->package_root));
    bool is_for_another_cuda =
        asker && asker->cuda_major && file->cuda_major && asker->cuda_major != file->cuda_major;
    bool fits = !asker || !disk_gap(inquiry->search.disk, asker, file);
    return fits * 64 + matches_loaded_parts * 32 + is_searched(inquiry, need, file) * 16 +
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

const struct file *find_whole_copy(const struct inquiry *inquiry, const struct need *need)
{
    return best_copy(inquiry, need, is_the_library);
}

const struct file *find_copy_by_another_name(const struct inquiry *inquiry, const struct need *need)
{
    return best_copy(inquiry, need, is_it_by_another_name);
}

const struct file *find_damaged_copy(const struct inquiry *inquiry, const struct need *need)
{
    if (need->kind != NEED_NOT_FOUND)
        return need->kind == NEED_UNUSABLE ? need->file : NULL;
    EACH (const struct file, file, inquiry->model->trace->files)
        if (is_damaged_copy(need, file) &&
            (file == disk_file(inquiry->search.disk, need->wanted) ||
             search_includes(&inquiry->search, need->asker, path_folder(file->path))) &&
            /* Systems keep other machines' libraries on the path as a matter of course. */
            !(file->real && starts_with(file->path, "/usr/lib") && file->size))
            return file;
    return NULL;
}

struct copy find_copy(const struct inquiry *inquiry, const struct need *need)
{
    const struct file *file = find_whole_copy(inquiry, need);
    if (file)
        return (struct copy){COPY_OUT_OF_REACH, file};
    if ((file = find_copy_by_another_name(inquiry, need)))
        return (struct copy){COPY_BY_ANOTHER_NAME, file};
    if ((file = best_copy(inquiry, need, is_sibling)))
        return (struct copy){COPY_OF_A_SIBLING, file};
    file = best_copy(inquiry, need, is_another_major);
    return (struct copy){file ? COPY_OF_ANOTHER_MAJOR : COPY_NONE, file};
}

struct lost_file find_lost_file(const struct inquiry *inquiry, const struct need *need)
{
    const char *askers_root = need->asker ? need->asker->file->package_root : NULL;
    EACH (const struct package, package, inquiry->model->trace->packages)
        EACH (const char, path, package->lost_files)
            if (is_name_tried(need, path_name(path)) &&
                (equal(package->root, askers_root) || equal(package->root, "/") ||
                 is_in_environment(inquiry, package->root)))
                return (struct lost_file){package, path};
    return (struct lost_file){0};
}

bool lacks_a_package(const struct inquiry *inquiry, const struct need *need, int cuda)
{
    int own_cuda = cuda_major_of_soname(need->wanted);
    if (!family_of(need->wanted) || is_in_family(need->wanted, FAMILY_DRIVER) ||
        (own_cuda && cuda && own_cuda != cuda) || find_lost_file(inquiry, need).package)
        return false;
    enum copy_kind kind = find_copy(inquiry, need).kind;
    return kind == COPY_OF_ANOTHER_MAJOR || kind == COPY_NONE;
}

struct list unloaded_neighbours(const struct inquiry *inquiry, const struct need *need)
{
    struct list names = {0};
    struct list needed = need->asker ? need->asker->file->needed : (struct list){0};
    struct loaded loaded = loaded_before(inquiry->process, need->load->moment.order);
    EACH (const char, name, needed)
        if (!equal(name, need->wanted) && !loaded_file(&loaded, name))
            list_add(&names, name);
    return names;
}

struct list absent_neighbours(const struct inquiry *inquiry, const struct need *need)
{
    struct list names =
        family_of(need->wanted) ? unloaded_neighbours(inquiry, need) : (struct list){0};
    struct list absent = {0};
    EACH (const char, name, names)
        if (lacks_a_package(inquiry, need_for_name(need, name, need->asker),
                            cuda_major_of_soname(need->wanted)))
            list_add(&absent, name);
    return absent;
}

struct list folders_of_release(const struct inquiry *inquiry, const struct need *need,
                               struct list also, const struct file *installed)
{
    struct list copies = {0};
    struct list folders = {0};
    struct list names = unloaded_neighbours(inquiry, need);
    list_add_all(&names, also);
    list_add(&copies, installed);
    EACH (const char, name, names)
        if (family_of(name) && !is_in_family(name, FAMILY_DRIVER))
            list_add(&copies, find_copy(inquiry, need_for_name(need, name, need->asker)).file);
    EACH (const struct file, copy, copies)
        if (!is_searched(inquiry, need, copy))
            list_add_text_once(&folders, path_folder(copy->path));
    return folders;
}
