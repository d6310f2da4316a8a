#include "analysis/libraries.h"

#include "analysis/releases.h"
#include "base/text.h"
#include "loader/disk.h"
#include "model/gpus.h"
#include "nvidia/libraries.h"

bool is_usable_copy(const struct file *file)
{
    const char *dir = path_basename(path_dirname(or_else(file->real, file->path)));
    if (file->problem || equal(dir, "stubs"))
        return false;
    return !is_in_family(file->path, FAMILY_DRIVER) || kind_of_driver(file) == DRIVER_REAL ||
           kind_of_driver(file) == DRIVER_WSL;
}

bool is_dlopen_proxy(const struct file *file)
{
    const char *name = path_basename(file->path);
    return file->wraps_dlopen || starts_with(name, "_ctypes") ||
           starts_with(name, "_cffi_backend") || starts_with(name, "python") ||
           starts_with(name, "libpython");
}

bool has_another_soname(const struct file *file)
{
    const char *name = path_basename(file->path);
    return file->soname && library_major(name) >= 0 && library_major(file->soname) >= 0 &&
           !starts_with(format("%s.", library_suffix(name)),
                        format("%s.", library_suffix(file->soname))) &&
           !starts_with(library_suffix(file->soname), format("%s.", library_suffix(name))) &&
           (equal(library_stem(name), library_stem(file->soname)) ||
            (family_of(name) && family_of(name) == family_of(file->soname)));
}

bool has_wrong_soname(const struct file *file)
{
    size_t parts = split(library_suffix(file->path), ".").count;
    /* A full version need not start with the soname's: libcuda.so.575.57 has the soname
     * libcuda.so.1. */
    bool is_named_as_a_soname = parts == 1 || (parts == 2 && cuda_major_of_soname(file->path) &&
                                               library_major(file->path) <= NEWEST_KNOWN_CUDA);
    return is_named_as_a_soname && has_another_soname(file);
}

LIST(const struct object) loaded_parts_of(const struct facts *facts, const struct file *file)
{
    const struct family *family = family_of(file->path);
    LIST(const struct object) same_family = {0};
    EACH (const struct object, object, facts->process->objects)
        if (is_same_file(object->requester.file, file) ||
            (family && family_of(object->name) == family &&
             library_major(object->name) == library_major(soname_of(file))))
            list_add(&same_family, object);
    return same_family;
}

LIST(const struct file) multi_part_libraries(const struct facts *facts)
{
    LIST(const struct file) files = {0};
    LIST(const struct file) firsts = {0};
    LIST(const char) seen = {0};
    EACH (const struct object, object, facts->process->objects)
        list_add(&files, object->requester.file);
    EACH (const struct failed_load, failed, facts->failed_loads) {
        list_add(&files, failed->kind == FAILED_REFUSED ? failed->file : NULL);
        list_add(&files, failed->requester ? failed->requester->file : NULL);
    }
    EACH (const struct file, file, files) {
        const char *name = soname_of(file);
        if (!must_match_its_family(file))
            continue;
        const char *set_name = format("%s %d", family_of(name)->title, library_major(name));
        if (!list_has_text(seen, set_name))
            list_add(&firsts, file);
        list_add_text_once(&seen, set_name);
    }
    return firsts;
}
