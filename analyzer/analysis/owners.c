#include "analysis/owners.h"

#include "base/arena.h"
#include "base/requirements.h"
#include "base/text.h"
#include "nvidia/frameworks.h"
#include "nvidia/package_names.h"

const struct package *owner_of(const struct inquiry *inquiry, const struct file *file)
{
    if (!file || !file->package)
        return NULL;
    EACH (const struct package, package, inquiry->model->trace->packages)
        if (equal(package->name, file->package) && equal(package->root, file->package_root) &&
            equal(package->version, file->package_version))
            return package;
    return NEW(struct package, .name = file->package, .version = or_else(file->package_version, ""),
               .installer = or_else(file->installer, "pip"),
               .root = or_else(file->package_root, ""));
}

const struct package *rival_of(const struct inquiry *inquiry, const struct file *file,
                               const char *rival)
{
    EACH (const struct package, package, inquiry->model->trace->packages)
        if (equal(format("%s==%s", package->name, package->version), rival) &&
            (starts_with(file->path, package->root) || starts_with(file->real, package->root)))
            return package;
    return NULL;
}

struct list packages_in_use(const struct inquiry *inquiry)
{
    struct list files = {0};
    struct list packages = {0};
    struct table seen = {0};
    EACH (const struct object, object, inquiry->process->objects)
        list_add(&files, object->asker.file);
    EACH (const struct need, need, inquiry->needs)
        EACH (const struct asker, asker, need->replay.mapped)
            list_add(&files, asker->file);
    EACH (const struct file, file, files) {
        const char *key = file->package ? path_join(file->package_root, file->package) : NULL;
        if (key && !table_get(&seen, key))
            list_add(&packages, owner_of(inquiry, file));
        if (key)
            table_set(&seen, key, key);
    }
    return packages;
}

bool is_installed(const struct inquiry *inquiry, const char *name, const char *root)
{
    EACH (const struct package, package, inquiry->model->trace->packages)
        if (equal(package->name, name) && equal(package->root, root))
            return true;
    return false;
}

bool is_wheel(const struct package *package)
{
    return package && is_one_of(package->installer, "pip uv");
}

bool is_in_environment(const struct inquiry *inquiry, const char *package_root)
{
    const struct python *python = inquiry->process->python;
    return python && package_root &&
           (equal(package_root, python->prefix) || equal(package_root, python->site_packages) ||
            starts_with(package_root, format("%s/", python->prefix)));
}

static int cuda_major_of_build(const struct file *file)
{
    const struct build *build = build_of(file->package, file->package_version);
    return build && build->cuda ? build->cuda : cuda_major_of_package(file->package);
}

/* Python code loads through ctypes, which hides the asker. A package that is loaded in the process
 * and is built for the very CUDA major that was asked for is taken to be it. */
const struct file *package_behind(const struct inquiry *inquiry, const struct need *need)
{
    const struct file *asker = need->asker ? need->asker->file : NULL;
    if (asker && !is_go_between(asker))
        return asker;
    int wanted_cuda = cuda_major_of_soname(need->wanted);
    const struct file *latest = NULL;
    EACH (const struct object, object, inquiry->process->objects)
        if (wanted_cuda && !family_of(object->name) &&
            object->mapped.order < need->load->moment.order &&
            cuda_major_of_build(object->asker.file) == wanted_cuda)
            latest = object->asker.file;
    return latest;
}

static struct list all_demands_of(const struct package *package)
{
    struct list demands = {0};
    EACH (const char, requirement, package->requires)
        list_add(&demands, NEW(struct demand, package, requirement, false));
    EACH (const char, requirement, package->optional)
        list_add(&demands, NEW(struct demand, package, requirement, true));
    return demands;
}

struct list demands_of(const struct package *package, const struct family *family)
{
    struct list all = all_demands_of(package);
    struct list demands = {0};
    EACH (const struct demand, demand, all)
        if (family_of_package(requirement_name(demand->requirement)) == family)
            list_add(&demands, demand);
    return demands;
}

struct demand strictest_demand(const struct inquiry *inquiry, const char *name)
{
    struct demand strictest = {0};
    struct list packages = packages_in_use(inquiry);
    EACH (const struct package, package, packages) {
        struct list demands = all_demands_of(package);
        EACH (const struct demand, demand, demands) {
            const char *floor = requirement_floor(demand->requirement);
            if (floor && equal(requirement_name(demand->requirement), name) &&
                (!strictest.by ||
                 compare_versions(floor, requirement_floor(strictest.requirement), ALL_PARTS) > 0))
                strictest = *demand;
        }
    }
    return strictest;
}

const char *unmet_requirement(const struct package *package, const struct package *other)
{
    for (size_t i = 0; package && other && i < package->requires.count; i++)
        if (equal(requirement_name(package->requires.items[i]), other->name) &&
            !requirement_allows(package->requires.items[i], other->version))
    return package->requires.items[i];
    return NULL;
}

struct demand objection_to(const struct inquiry *inquiry, const char *name, const char *version)
{
    EACH (const struct package, package, inquiry->model->trace->packages)
        EACH (const char, requirement, package->requires)
            if (is_in_environment(inquiry, package->root) &&
                equal(requirement_name(requirement), name) &&
                !requirement_allows(requirement, version))
                return (struct demand){package, requirement, false};
    return (struct demand){0};
}
