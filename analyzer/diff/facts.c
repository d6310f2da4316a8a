/* The facts about one run, in a form that does not depend on where things are installed. */
#include "diff/diff.h"

#include <string.h>

#include "analysis/facts.h"
#include "base/arena.h"
#include "base/text.h"
#include "events.h"
#include "findings/culprits.h"
#include "nvidia/architectures.h"

struct gathering {
    struct list facts;
    struct table by_subject;
    struct table seen;
    bool is_cut_short;
};

static const char *with(const char *list, const char *more)
{
    enum { LIST_MAX_LEN = 4096 };
    if (!list || !more || equal(list, more) || strlen(list) > LIST_MAX_LEN)
        return or_else(list, more);
    return format("%s; %s", list, more);
}

/* A job's processes may load several copies of one library, which make one fact. */
static void add(struct gathering *gathering, struct fact fact)
{
    fact.identity = or_else(fact.identity, fact.text);
    const char *key = fact.text ? format("%s\n%s", fact.subject, fact.identity) : NULL;
    if (!key || table_get(&gathering->seen, key))
        return;
    table_set(&gathering->seen, key, key);
    struct fact *known = table_get(&gathering->by_subject, fact.subject);
    if (known) {
        known->identity = with(known->identity, fact.identity);
        known->text = with(known->text, fact.text);
        known->location = with(known->location, fact.location);
        return;
    }
    list_add(&gathering->facts, arena_copy(&fact, sizeof fact));
    table_set(&gathering->by_subject, fact.subject, list_last(&gathering->facts));
}

static void add_text(struct gathering *gathering, enum difference_kind kind, const char *subject,
                     const char *text)
{
    add(gathering, (struct fact){.kind = kind, .subject = subject, .text = text});
}

/* One release of cuDNN is built for several CUDA majors, and a loose file has only its size. */
static const char *identity_of_release(const struct file *file, const char *name)
{
    const char *version = or_else(file->version, file->package_version);
    if (version)
        return file->cuda_major && is_in_family(name, FAMILY_CUDNN)
                   ? format("%s for CUDA %ld", version, file->cuda_major)
                   : version;
    return format("%s of %ld bytes", name, file->size);
}

static void add_object(struct gathering *gathering, const struct object *object)
{
    const struct file *file = object->requester.file;
    const struct family *family = family_of(object->name);
    bool is_packaged = file->package && !family && is_one_of(file->installer, "pip uv conda");
    if (equal(object->name, SHIM_NAME) || (object->is_program && !is_packaged) ||
        table_get(&gathering->seen, file->path) || (object->is_stale && gathering->is_cut_short))
        return;
    table_set(&gathering->seen, file->path, file);
    if (is_packaged) {
        add_text(gathering, DIFFERS_IN_PACKAGE, file->package, file->package_version);
        return;
    }
    /* Python's own modules come and go with its version, and say nothing more. */
    if (!family && (!starts_with(object->name, "lib") || contains(file->path, "/lib-dynload/")))
        return;
    const char *identity = family ? identity_of_release(file, object->name)
                                  : format("%s %ld", object->name, file->size);
    const char *origin =
        file->package ? format(" (%s %s)", file->package, or_else(file->package_version, "")) : "";
    add(gathering,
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

static void add_process(struct gathering *gathering, const struct process *process)
{
    static const char *const variables[] = {"LD_LIBRARY_PATH",
                                            "CUDA_VISIBLE_DEVICES",
                                            "NVIDIA_VISIBLE_DEVICES",
                                            "NVIDIA_DRIVER_CAPABILITIES",
                                            "CUDA_HOME",
                                            "CUDA_PATH",
                                            "PYTHONPATH"};
    struct list preloads = preloads_in(variable_in(process->env, "LD_PRELOAD"));
    EACH (const struct object, object, process->objects)
        add_object(gathering, object);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value =
            variable_at(process, variables[i], (struct event_time){.time = INT64_MAX});
        add_text(gathering, DIFFERS_IN_VARIABLE, variables[i],
                 value && !*value ? "(empty)" : value);
    }
    add_text(gathering, DIFFERS_IN_VARIABLE, "LD_PRELOAD",
             preloads.count ? join(preloads, ":") : NULL);
    if (driver_cuda_of(process))
        add_text(gathering, DIFFERS_IN_DRIVER, "the driver's CUDA",
                 cuda_release_text(driver_cuda_of(process)));
}

static void add_gpus(struct gathering *gathering, struct list gpus)
{
    EACH (const struct gpu, gpu, gpus)
        add_text(gathering, DIFFERS_IN_GPU, "GPU",
                 describe_gpu(&(struct gpu){.name = gpu->name, .capability = gpu->capability}));
}

static void add_host(struct gathering *gathering, const struct host *host)
{
    struct list closed = {0};
    list_add_all(&closed, host->denied_nodes);
    list_add_all(&closed, host->withheld_nodes);
    add_text(gathering, DIFFERS_IN_MACHINE, "machine", describe_host(host));
    add_text(gathering, DIFFERS_IN_MACHINE, "closed nodes",
             closed.count ? join(closed, ", ") : NULL);
    add_text(gathering, DIFFERS_IN_MACHINE, "distribution", host->distribution);
}

struct list facts_of_processes(const struct model *model, struct list processes)
{
    struct gathering gathering = {0};
    EACH (const struct process, process, processes) {
        struct list gpus = process->calls.count ? gpus_of(model, process) : (struct list){0};
        add_gpus(&gathering, gpus);
        if (has_cuda_mapped(process))
            add_process(&gathering, process);
    }
    add_text(&gathering, DIFFERS_IN_DRIVER, "kernel module", model->trace->host.kernel_module);
    return gathering.facts;
}

struct list facts_of(const struct report *report)
{
    const struct model *model = report->model;
    struct gathering gathering = {.is_cut_short = model->trace->cut_short};
    EACH (const struct finding, finding, report->findings)
        if (finding->severity != SEVERITY_NOTE && !equal(finding->code, "unexplained-status"))
            add(&gathering, (struct fact){.kind = DIFFERS_IN_FINDING,
                                          .subject = finding->code,
                                          .identity = or_else(name_culprit(model, finding), ""),
                                          .text = finding->summary});
    add_gpus(&gathering, gpus_seen(model));
    /* The shells and tools of a script are not what is being compared. */
    EACH (const struct process, process, model->processes)
        if (process == model->command ? !model->has_cuda || has_cuda_mapped(process)
            : model->has_cuda         ? has_cuda_mapped(process)
                                      : process->loads.count > 0)
            add_process(&gathering, process);
    if (!model->trace->host.is_unknown)
        add_host(&gathering, &model->trace->host);
    add_text(&gathering, DIFFERS_IN_EXIT_STATUS, "ending",
             model->trace->check ? report->is_ok ? "the check passed" : "the check failed"
                                 : describe_exit_status(model->exit_status));
    return gathering.facts;
}
