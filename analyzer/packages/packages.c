#include "packages/packages.h"

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/libraries.h"
#include "packages/conda.h"
#include "packages/dpkg.h"
#include "packages/owner_resolve.h"
#include "packages/requirements.h"
#include "packages/rpm.h"
#include "packages/wheels.h"

/* A package's records lie in some directory above its files. Outer directories come first, since a
 * conda prefix says which of the wheels within it are its own. */
static void read_dir_and_above(struct packages *packages, const char *dir)
{
    struct list unread = {0};
    for (; !table_get(&packages->dirs_read, dir); dir = path_dirname(dir)) {
        table_set(&packages->dirs_read, dir, dir);
        list_add(&unread, dir);
    }
    for (; unread.count; unread.count--) {
        read_conda_packages(&packages->manifest, list_last(&unread));
        read_wheels_with_libraries(&packages->manifest, list_last(&unread));
    }
}

static struct writer writer_at(struct packages *packages, const char *path, const struct file *file)
{
    read_dir_and_above(packages, path_dirname(path));
    return find_writer(&packages->manifest, path, file);
}

/* A link is its target's, unless a package lists those very bytes under the link's name: uv and
 * conda can install links into their caches. */
static struct writer writer_of(struct packages *packages, const struct file *file)
{
    struct writer of_path = writer_at(packages, file->path, file);
    if (!file->real || equal(file->real, file->path) || of_path.match >= MATCH_SIZE)
        return of_path;
    struct writer of_target = writer_at(packages, file->real, file);
    return of_target.installed ? of_target : of_path;
}

void find_package(struct packages *packages, struct file *file)
{
    struct writer writer = writer_of(packages, file);
    if (!writer.installed)
        return;
    table_set(&packages->writers, file->path, arena_copy(&writer, sizeof writer));
    const struct package *package = &writer.installed->package;
    file->package = package->name;
    file->package_version = package->version;
    file->installer = package->installer;
    file->package_root = package->root;
    file->differs_from_package = writer.match == MATCH_NONE;
    EACH (const struct installed, other_owner, writer.other_owners)
        list_add_text_once(&file->other_owners, format("%s==%s", other_owner->package.name,
                                                       other_owner->package.version));
    if (writer.installed->conda_json && !file->differs_from_package)
        file->cuda_major = conda_cuda_major(writer.installed);
}

static void choose(struct list *chosen, struct installed *installed)
{
    if (!installed->is_described)
        list_add(chosen, installed);
    installed->is_described = true;
}

static struct list owners_and_rivals(const struct packages *packages, struct list files)
{
    struct list chosen = {0};
    EACH (const struct file, file, files) {
        const struct writer *writer = table_get(&packages->writers, file->path);
        if (!writer)
            continue;
        choose(&chosen, writer->installed);
        EACH (struct installed, other_owner, writer->other_owners)
            choose(&chosen, other_owner);
    }
    return chosen;
}

static bool bears_on_cuda(struct installed *installed)
{
    const char *name = installed->package.name;
    return is_cuda_package(name) || is_gpu_framework(name) ||
           (installed->conda_json ? conda_requires_cuda(installed)
                                  : wheel_requires_cuda(installed));
}

static void choose_cuda_packages(struct packages *packages, struct list *chosen,
                                 struct list given_roots)
{
    struct list roots = {0};
    EACH (const char, root, given_roots)
        list_add_text_once(&roots, root);
    EACH (const struct installed, installed, *chosen)
        list_add_text_once(&roots, installed->package.root);
    EACH (const char, root, roots) {
        read_dir_and_above(packages, root);
        read_remaining_wheels(&packages->manifest, root);
    }
    EACH (struct installed, installed, packages->manifest.installed)
        if (list_has_text(roots, installed->package.root) && bears_on_cuda(installed) &&
            !is_superseded(&packages->manifest, installed))
            choose(chosen, installed);
}

static void describe_in_full(const struct file_manifest *manifest, struct installed *installed)
{
    if (installed->conda_json)
        describe_conda_requirements(installed);
    else
        describe_wheel_requirements(manifest, installed);
    if (!is_superseded(manifest, installed))
        installed->package.lost_files = lost_among(installed->libraries);
}

static struct list describe_system_packages(struct list files, bool is_thorough)
{
    struct unowned unowned = {0};
    EACH (struct file, file, files)
        if (!file->package && (is_thorough || family_of(file->path)))
            unowned_add(&unowned, file);
    struct list records = ask_dpkg(&unowned, is_thorough);
    list_add_all(&records, ask_rpm(&unowned, is_thorough));
    return records;
}

struct list describe_packages(struct packages *packages, struct list files, struct list roots,
                              bool is_thorough)
{
    struct list chosen = owners_and_rivals(packages, files);
    if (is_thorough)
        choose_cuda_packages(packages, &chosen, roots);
    struct list records = {0};
    EACH (struct installed, installed, chosen) {
        if (is_thorough)
            describe_in_full(&packages->manifest, installed);
        list_add(&records, &installed->package);
    }
    list_add_all(&records, describe_system_packages(files, is_thorough));
    return records;
}
