#include "analysis/releases.h"

#include "base/text.h"
#include "loader/disk.h"
#include "nvidia/libraries.h"

bool must_match_its_family(const struct file *file)
{
    const char *name = soname_of(file);
    /* A wheel that renames cuBLAS and cuBLASLt links them to each other, so they cannot be mixed.
     */
    return !library_is_renamed(name) && !is_cudnn_dispatcher(name) && family_of(name) &&
           family_of(name)->parts_must_match;
}

const char *release_of(const struct file *file)
{
    LIST(const char) parts = split(file->version, ".");
    if (parts.count > 3)
        parts.count = 3;
    return parts.count ? join(parts, ".") : NULL;
}

bool releases_differ(LIST(const struct file) files)
{
    EACH (const struct file, a, files)
        EACH (const struct file, b, files)
            if (a->version && b->version &&
                library_major(soname_of(a)) == library_major(soname_of(b)) &&
                !equal(release_of(a), release_of(b)))
                return true;
    return false;
}
