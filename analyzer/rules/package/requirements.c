/* A library that loaded well and is older than a package requires. Nothing need fail that we can
 * see: the framework asks for the version, compares, and raises or goes on without the GPU. */
#include "analysis/unmet_imports.h"

#include "analysis/owners.h"
#include "base/arena.h"
#include "base/requirements.h"
#include "base/text.h"
#include "nvidia/frameworks.h"

struct usage {
    const struct object *library;
    const struct call *query; /* the latest for its version */
    const char *version;
    bool went_on; /* to the driver or to any library, after the query */
};

static bool is_version_query(const struct call *call)
{
    return contains(call->function, "Version") || ends_with(call->function, "GetProperty");
}

static bool went_on_after(const struct inquiry *inquiry, const struct call *query)
{
    EACH (const struct call, call, inquiry->process->calls)
        if (call->moment.order > query->moment.order && !is_version_query(call) && !is_probe(call))
            return true;
    EACH (const struct load, load, inquiry->process->loads) {
        const struct family *caller = load->caller ? family_of(load->caller->name) : NULL;
        if (load->moment.order > query->moment.order && is_in_family(load->name, FAMILY_DRIVER) &&
            !caller)
            return true;
    }
    return false;
}

static struct usage usage_of(const struct inquiry *inquiry, const struct object *library)
{
    struct usage usage = {.library = library, .version = library->asker.file->version};
    EACH (const struct call, call, inquiry->process->calls) {
        if (!call->library || family_of(call->library->name) != family_of(library->name) ||
            library_major(call->library->name) != library_major(library->name) ||
            !is_version_query(call) || call->is_forwarded)
            continue;
        usage.query = call;
        if (!usage.version && call->value.is_set)
            usage.version = version_from_call(call->function, call->value.number);
    }
    usage.went_on = usage.query && went_on_after(inquiry, usage.query);
    return usage;
}

static const struct asker *asker_in(const struct inquiry *inquiry, const struct usage *usage,
                                    const struct package *package)
{
    const struct asker *any = NULL;
    EACH (const struct object, object, inquiry->process->objects) {
        const struct file *file = object->asker.file;
        if (!equal(file->package, package->name))
            continue;
        if (usage->query && usage->query->caller == object)
            return &object->asker;
        if (!any || list_has_text(file->needed, usage->library->name))
            any = &object->asker;
    }
    return any;
}

static bool was_asked_by(const struct usage *usage, const struct package *package)
{
    const struct object *caller = usage->query ? usage->query->caller : NULL;
    const struct file *file = caller ? caller->asker.file : NULL;
    const struct build *own = build_of(package->name, package->version);
    /* A framework may be several packages, of which one holds the requirements. */
    return file && (equal(file->package, package->name) ||
                    (own && own == build_of(file->package, file->package_version)));
}

static void consider(struct lack *worst, const struct usage *usage, const struct package *package,
                     const char *floor, const char *requirement)
{
    if (!floor || version_part(floor, 0) != version_part(usage->version, 0) ||
        compare_versions(usage->version, floor, FLOOR_PARTS) >= 0 ||
        (worst->floor && compare_versions(floor, worst->floor, FLOOR_PARTS) <= 0))
        return;
    *worst = (struct lack){.library = usage->library->asker.file,
                           .floor = floor,
                           .requirer = package->name,
                           .requirement = requirement,
                           .loaded_version = usage->version};
}

/* What comes with an extra, or from our own table, binds only a framework that checks. */
static struct lack lack_under(const struct usage *usage, const struct package *package)
{
    const struct family *family = family_of(usage->library->name);
    const struct build *build = build_of(package->name, package->version);
    struct list demands = demands_of(package, family);
    struct lack lack = {0};
    bool checks = was_asked_by(usage, package);
    EACH (const struct demand, demand, demands)
        if (checks || !demand->is_optional)
            consider(&lack, usage, package, requirement_floor(demand->requirement),
                     demand->requirement);
    if (checks && build && family->id == FAMILY_CUDNN && !demands.count)
        consider(&lack, usage, package, build->cudnn, NULL);
    return lack;
}

static bool was_refused(const struct inquiry *inquiry, const struct usage *usage,
                        const struct package *package)
{
    if (!usage->query || usage->went_on)
        return false;
    const struct object *caller = usage->query->caller;
    bool asked = was_asked_by(usage, package);
    if (ending_is_failure(inquiry->process->ending))
        return asked || !caller || is_go_between(caller->asker.file);
    return asked && inquiry->process->ending.kind == ENDING_EXIT &&
           !framework_always_raises(package->name);
}

static void judge_library(struct inquiry *inquiry, const struct object *library,
                          struct list packages)
{
    struct usage usage = usage_of(inquiry, library);
    struct lack chosen = {0};
    bool is_cause = false;
    EACH (const struct package, package, packages) {
        struct lack lack = usage.version && !equal(package->name, library->asker.file->package)
                               ? lack_under(&usage, package)
                               : (struct lack){0};
        lack.needer = lack.floor ? asker_in(inquiry, &usage, package) : NULL;
        if (lack.needer && !is_cause) {
            chosen = lack;
            is_cause = was_refused(inquiry, &usage, package);
        }
    }
    if (!chosen.needer)
        return;
    struct finding *finding =
        report_lack(inquiry, &chosen, NULL, is_cause ? SEVERITY_CAUSE : SEVERITY_WARNING,
                    usage.query ? usage.query->moment : library->mapped);
    finding->leaves_doubt = ending_is_crash(inquiry->process->ending);
}

/* The version that cuDNN gives is that of its parts, not its front. */
static const struct object *speaker_for(const struct inquiry *inquiry, const struct object *library)
{
    EACH (const struct object, object, inquiry->process->objects)
        if (is_cudnn_front(library->name) && !is_cudnn_front(object->name) &&
            is_in_family(object->name, FAMILY_CUDNN) && object->asker.file->version &&
            library_major(object->name) == library_major(library->name))
            return object;
    return library;
}

static bool is_accused(const struct inquiry *inquiry, const struct family *family)
{
    EACH (const struct finding, finding, inquiry->findings)
        if (finding->severity == SEVERITY_CAUSE && finding->suspect.file &&
            family_of(finding->suspect.file->path) == family && family->id != FAMILY_DRIVER &&
            !equal(finding->code, "driver-too-old"))
            return true;
    return false;
}

void judge_requirements(struct inquiry *inquiry)
{
    struct list packages = packages_in_use(inquiry);
    struct list judged = {0};
    EACH (const struct object, object, inquiry->process->objects) {
        const struct family *family = family_of(object->name);
        if (!family || family->id == FAMILY_DRIVER || library_is_renamed(object->name))
            continue;
        const char *key = format("%s %d", family->title, library_major(object->name));
        if (!list_has_text(judged, key) && !is_accused(inquiry, family))
            judge_library(inquiry, speaker_for(inquiry, object), packages);
        list_add(&judged, key);
    }
}
