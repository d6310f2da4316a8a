#include "rules/check/check_rows.h"

#include "base/arena.h"
#include "base/text.h"
#include "loader/disk.h"
#include "model/checks.h"
#include "model/exit_status.h"
#include "model/gpus.h"
#include "model/objects.h"
#include "nvidia/architectures.h"
#include "nvidia/libraries.h"

struct row *add_row(struct report *report, const char *name, enum row_outcome outcome,
                    const char *detail)
{
    list_add(&report->rows, NEW(struct row, .name = name, .outcome = outcome, .is_required = true,
                                .detail = detail));
    return list_last(&report->rows);
}

struct row *row_of_trial(LIST(struct row) rows, const char *trial_name)
{
    EACH (struct row, row, rows)
        if (row->trial && equal(row->trial->name, trial_name))
            return row;
    return NULL;
}

static const char *describe_outcome(const struct model *model, const struct trial *trial)
{
    if (equal(trial->outcome, "hung"))
        return "it did not finish in time";
    if (equal(trial->outcome, "crashed"))
        return format("it %s",
                      describe_exit_status((struct exit_status){
                          .kind = trial->signal ? EXIT_BY_SIGNAL : EXIT_WITH_CODE,
                          .number = trial->signal ? trial->signal : trial->status.number}));
    if (trial->detail || !trial->is_framework)
        return trial->detail;
    return model->trace->check->no_gpu ? "its libraries load" : "it computed on the GPU";
}

static void add_driver_parts(LIST(const char) *parts, const struct process *process)
{
    static const char *const kinds[] = {
        [DRIVER_STUB] = "the stub", [DRIVER_COMPAT] = "cuda-compat", [DRIVER_WSL] = "WSL's"};
    const struct object *driver = process ? loaded_driver(process) : NULL;
    if (!driver)
        return;
    list_add(parts, kinds[kind_of_driver(driver->requester.file)]);
    if (driver_cuda_of(process))
        list_add(parts,
                 format("supports CUDA up to %s", cuda_release_text(driver_cuda_of(process))));
}

static LIST(const char) families_loaded(const struct process *process)
{
    LIST(const char) texts = {0};
    for (const struct family *family = NULL; (family = next_family(family));) {
        const struct object *chosen = NULL;
        /* cuDNN's dispatcher may be from another release than the sub-libraries that do the work.
         */
        EACH (const struct object, object, process->objects)
            if (family_of(object->name) == family && (!chosen || is_cudnn_dispatcher(chosen->name)))
                chosen = object;
        if (chosen && family->check.subject)
            list_add(&texts, format("%s %s", family_check_title(family),
                                    or_else(chosen->requester.file->version,
                                            library_suffix(chosen->name))));
    }
    return texts;
}

/* Falls back on the version in the file if the library reported none. */
static const char *version_of(const struct model *model, const struct trial *trial)
{
    const struct file *file = trial->path ? disk_file(&model->disk, trial->path) : NULL;
    return trial->version || !file ? trial->version : file->version;
}

static void add_other_gpus(struct report *report)
{
    LIST(const struct gpu) gpus = report->model->trace->gpus;
    for (size_t i = 1; i < gpus.count; i++)
        add_row(report, format("GPU %zu", i), ROW_NOT_CHECKED,
                format("%s; only the first is tested", describe_gpu(gpus.items[i])))
            ->is_required = false;
}

static void add_trial_row(struct report *report, const struct trial *trial)
{
    const struct model *model = report->model;
    const struct process *process = process_of_trial(model, trial);
    const struct gpu *gpu = equal(trial->name, "GPU") ? list_at(&model->trace->gpus, 0) : NULL;
    LIST(const char) parts = {0};
    list_add(&parts, gpu ? describe_gpu(gpu) : version_of(model, trial));
    if (equal(trial->name, "driver"))
        add_driver_parts(&parts, process);
    list_add(&parts, trial->built_for ? format("built for %s", trial->built_for) : NULL);
    list_add(&parts, describe_outcome(model, trial));
    struct row *row = add_row(report, gpu ? "GPU 0" : trial->name,
                              equal(trial->outcome, "passed")    ? ROW_PASSED
                              : equal(trial->outcome, "skipped") ? ROW_NOT_CHECKED
                                                                 : ROW_FAILED,
                              join(parts, "; "));
    row->trial = trial;
    row->version = version_of(model, trial);
    row->is_required = !trial->is_optional;
    if (trial->is_framework && process)
        row->loads = families_loaded(process);
    if (gpu)
        add_other_gpus(report);
}

void add_trial_rows(struct report *report)
{
    const struct trace *trace = report->model->trace;
    if (trace->check->no_gpu)
        add_row(report, "GPU", ROW_NOT_CHECKED, "--no-gpu skips the driver and the GPU")
            ->is_required = false;
    /* The interpreter's step runs first, but is listed with its frameworks. */
    for (int is_python_step = 0; is_python_step <= 1; is_python_step++)
        EACH (const struct trial, trial, trace->trials)
            if ((trial->is_framework || equal(trial->name, "Python")) == is_python_step)
                add_trial_row(report, trial);
}

static const char *describe_links(const struct process *process)
{
    size_t count = process->objects.count - 1;
    if (!count)
        return "it links no library";
    return format("all %zu libraries that it links are found%s", count,
                  has_cuda_mapped(process)
                      ? ""
                      : "; none is a CUDA library, but it may load some at run time");
}

void add_checked_file_row(struct report *report)
{
    const struct process *process = report->model->checked;
    bool resolves = process->objects.count;
    add_row(report, path_basename(process->program), resolves ? ROW_PASSED : ROW_FAILED,
            resolves ? describe_links(process) : "the loader would fail to load it");
}
