#include "rules/copies.h"

#include "base/text.h"
#include "rules/releases.h"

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

static const struct file *damaged_copy_in_search(const struct inquiry *inquiry,
                                                 const struct need *need)
{
    const struct file *copy = best_copy(inquiry, need, is_damaged_copy);
    bool was_met =
        copy && (copy == disk_file(inquiry->search.disk, need->wanted) ||
                 search_includes(&inquiry->search, need->asker, path_folder(copy->path)));
    return was_met ? copy : NULL;
}

struct copy find_copy(const struct inquiry *inquiry, const struct need *need)
{
    const struct file *file = need->file;
    if (need->kind == NEED_UNUSABLE)
        return (struct copy){COPY_DAMAGED, file};
    if ((file = best_copy(inquiry, need, is_the_library)))
        return (struct copy){COPY_OUT_OF_REACH, file};
    if ((file = damaged_copy_in_search(inquiry, need)))
        return (struct copy){COPY_DAMAGED, file};
    if ((file = best_copy(inquiry, need, is_it_by_another_name)))
        return (struct copy){COPY_BY_ANOTHER_NAME, file};
    if ((file = best_copy(inquiry, need, is_sibling)))
        return (struct copy){COPY_OF_A_SIBLING, file};
    file = best_copy(inquiry, need, is_another_major);
    return (struct copy){file ? COPY_OF_ANOTHER_MAJOR : COPY_NONE, file};
}
