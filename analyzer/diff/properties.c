#include "diff/properties.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "events.h"
#include "findings/codes.h"
#include "findings/culprits.h"
#include "loader/search.h"
#include "model/exit_status.h"
#include "model/gpus.h"
#include "model/inherited.h"
#include "model/objects.h"
#include "nvidia/architectures.h"
#include "nvidia/libraries.h"

struct property_set {
    LIST(struct fact) properties;
    TABLE(struct fact) by_subject;
    TABLE(void) seen; /* a set of file paths, and of subjects with their identities */
    bool is_cut_short;
};

static const char *appended(const char *list, const char *more)
{
    enum { LIST_MAX_LEN = 4096 };
    if (!list || !more || equal(list, more) || strlen(list) > LIST_MAX_LEN)
        return or_else(list, more);
    return format("%s; %s", list, more);
}

/* Merges properties with the same subject, since a job's processes may load several copies of one
 * library. */
static void add_property(struct property_set *set, struct fact property)
{
    property.identity = or_else(property.identity, property.text);
    const char *key = property.text ? format("%s\n%s", property.subject, property.identity) : NULL;
    if (!key || table_get(&set->seen, key))
        return;
    table_set(&set->seen, key, key);
    struct fact *known = table_get(&set->by_subject, property.subject);
    if (known) {
        known->identity = appended(known->identity, property.identity);
        known->text = appended(known->text, property.text);
        known->location = appended(known->location, property.location);
        return;
    }
    list_add(&set->properties, arena_copy(&property, sizeof property));
    table_set(&set->by_subject, property.subject, list_last(&set->properties));
}

static void add_text(struct property_set *set, enum difference_kind kind, const char *subject,
                     const char *text)
{
    add_property(set, (struct fact){.kind = kind, .subject = subject, .text = text});
}

/* Includes cuDNN's CUDA version, since each release is built for several. A file without a version
 * is identified by its size. */
static const char *identity_of_release(const struct file *file, const char *name)
{
    const char *version = or_else(file->version, file->package_version);
    if (version)
        return file->cuda_major && is_in_family(name, FAMILY_CUDNN)
                   ? format("%s for CUDA %ld", version, file->cuda_major)
                   : version;
    return format("%s of %ld bytes", name, file->size);
}

static void add_object(struct property_set *set, const struct object *object)
{
    const struct file *file = object->requester.file;
    const struct family *family = family_of(object->name);
    bool is_packaged = file->package && !family && is_one_of(file->installer, "pip uv conda");
    if (equal(object->name, SHIM_NAME) || (object->is_program && !is_packaged) ||
        table_get(&set->seen, file->path) || (object->is_stale && set->is_cut_short))
        return;
    table_set(&set->seen, file->path, file);
    if (is_packaged) {
        add_text(set, DIFFERS_IN_PACKAGE, file->package, file->package_version);
        return;
    }
    /* Skip Python's own extension modules, which differ only because its version does. */
    if (!family && (!starts_with(object->name, "lib") || contains(file->path, "/lib-dynload/")))
        return;
    const char *identity = family ? identity_of_release(file, object->name)
                                  : format("%s %ld", object->name, file->size);
    const char *origin =
        file->package ? format(" (%s %s)", file->package, or_else(file->package_version, "")) : "";
    add_property(set,
                 (struct fact){
                     !family                       ? DIFFERS_IN_LIBRARY
                     : family->id == FAMILY_DRIVER ? DIFFERS_IN_DRIVER
                                                   : DIFFERS_IN_CUDA_LIBRARY,
                     library_stem(object->name), identity,
                     format("%s, in %s%s",
                            family ? identity : format("%s of %ld bytes", object->name, file->size),
                            path_dirname(file->path), origin),
                     path_dirname(file->path), family});
}

static void add_process(struct property_set *set, const struct process *process)
{
    static const char *const variables[] = {"LD_LIBRARY_PATH",
                                            "CUDA_VISIBLE_DEVICES",
                                            "NVIDIA_VISIBLE_DEVICES",
                                            "NVIDIA_DRIVER_CAPABILITIES",
                                            "CUDA_HOME",
                                            "CUDA_PATH",
                                            "PYTHONPATH"};
    LIST(const char) preloads = preloads_in(variable_in(process->env, "LD_PRELOAD"));
    EACH (const struct object, object, process->objects)
        add_object(set, object);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value =
            variable_at(process, variables[i], (struct event_time){.time = INT64_MAX});
        add_text(set, DIFFERS_IN_VARIABLE, variables[i], value && !*value ? "(empty)" : value);
    }
    add_text(set, DIFFERS_IN_VARIABLE, "LD_PRELOAD", preloads.count ? join(preloads, ":") : NULL);
    if (driver_cuda_of(process))
        add_text(set, DIFFERS_IN_DRIVER, "the driver's CUDA",
                 cuda_release_text(driver_cuda_of(process)));
}

static void add_gpus(struct property_set *set, LIST(struct gpu) gpus)
{
    EACH (const struct gpu, gpu, gpus)
        add_text(set, DIFFERS_IN_GPU, "GPU",
                 describe_gpu(&(struct gpu){.name = gpu->name, .capability = gpu->capability}));
}

static void add_host(struct property_set *set, const struct host *host)
{
    LIST(const char) inaccessible = {0};
    list_add_all(&inaccessible, host->denied_nodes);
    list_add_all(&inaccessible, host->withheld_nodes);
    add_text(set, DIFFERS_IN_MACHINE, "machine", describe_host(host));
    add_text(set, DIFFERS_IN_MACHINE, "closed nodes",
             inaccessible.count ? join(inaccessible, ", ") : NULL);
    add_text(set, DIFFERS_IN_MACHINE, "distribution", host->distribution);
}

LIST(struct fact) facts_of_processes(const struct model *model, LIST(struct process) processes)
{
    struct property_set set = {0};
    EACH (const struct process, process, processes) {
        LIST(struct gpu) gpus = process->calls.count ? gpus_of(model, process) : EMPTY_LIST;
        add_gpus(&set, gpus);
        if (has_cuda_mapped(process))
            add_process(&set, process);
    }
    add_text(&set, DIFFERS_IN_DRIVER, "kernel module", model->trace->host.kernel_module);
    return set.properties;
}

LIST(struct fact) properties_of_run(const struct report *report)
{
    const struct model *model = report->model;
    struct property_set set = {.is_cut_short = model->trace->cut_short};
    EACH (const struct finding, finding, report->findings)
        if (finding->severity != SEVERITY_NOTE && finding->code != CODE_UNEXPLAINED_STATUS)
            add_property(&set, (struct fact){.kind = DIFFERS_IN_FINDING,
                                             .subject = code_name(finding->code),
                                             .identity = or_else(name_culprit(model, finding), ""),
                                             .text = finding->summary});
    add_gpus(&set, gpus_seen(model));
    /* Leave out the shells and tools that a script runs. */
    EACH (const struct process, process, model->processes)
        if (process == model->command ? !model->has_cuda || has_cuda_mapped(process)
            : model->has_cuda         ? has_cuda_mapped(process)
                                      : process->loads.count > 0)
            add_process(&set, process);
    if (!model->trace->host.is_unknown)
        add_host(&set, &model->trace->host);
    add_text(&set, DIFFERS_IN_EXIT_STATUS, "ending",
             model->trace->check ? report->is_ok ? "the check passed" : "the check failed"
                                 : describe_exit_status(model->exit_status));
    return set.properties;
}
