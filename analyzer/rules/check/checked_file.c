/* The rows for a program or library that a check was given: what it links, and its GPU code. */
#include "rules/check/checks.h"

#include "analysis/driver_init_state.h"
#include "base/text.h"
#include "rules/gpu/architectures.h"

static const char *describe_links(const struct process *process)
{
    size_t count = process->objects.count - 1;
    if (!count)
        return "it links no library";
    return format("all %zu libraries that it links are found%s", count,
                  has_cuda_mapped(process) ? ""
                                           : "; none is CUDA's, but it may load some as it runs");
}

static int64_t probed_driver_cuda(const struct report *report)
{
    EACH (const struct process, process, report->model->processes)
        if (process != report->model->checked && driver_cuda_of(process))
            return driver_cuda_of(process);
    return 0;
}

static struct finding *add_cause(struct facts *facts, struct row *row, const char *code,
                                 const char *summary)
{
    struct finding *finding =
        add_finding(facts, code, SEVERITY_CAUSE, time_of_last_event(facts), summary);
    finding->effect = EFFECT_ERROR;
    row->outcome = ROW_FAILED;
    return finding;
}

static void diagnose_code(struct report *report, struct facts *facts, const struct file *file)
{
    const struct gpu *gpu = list_at(&report->model->trace->gpus, 0);
    struct row *row = add_row(report, "GPU code", gpu ? ROW_PASSED : ROW_NOT_CHECKED,
                              format("%s: %s", path_basename(file->path), describe_gpu_code(file)));
    row->is_required = !report->model->trace->check->no_gpu;
    if (!gpu)
        return;
    struct wrong_build wrong = {file, gpu, fit_of(file->gpu_code, gpu->capability)};
    int64_t cuda = probed_driver_cuda(report);
    int64_t built = file->ptx_version || file->cuda_major > 99 || file->cuda_major < 0
                        ? cuda_of_ptx(file->ptx_version)
                        : file->cuda_major * 1000;
    if (is_misfit(wrong.fit)) {
        explain_wrong_build(
            facts, add_cause(facts, row, "arch-unsupported", summarise_wrong_build(facts, wrong)),
            wrong);
    } else if (needs_newer_ptx(file, gpu, cuda) || (cuda && built / 1000 > cuda / 1000)) {
        bool is_major = built / 1000 > cuda / 1000;
        const char *summary =
            format("%s %s CUDA %s, but the driver runs CUDA up to %s", path_basename(file->path),
                   is_major ? "was built with" : "has only PTX for this GPU, of",
                   is_major ? format("%ld", built / 1000) : cuda_release_text(built),
                   cuda_release_text(cuda));
        explain_new_ptx(facts, add_cause(facts, row, "driver-too-old", summary), file,
                        is_major ? built / 1000 * 1000 : built, cuda);
    }
}

void diagnose_checked_file(struct report *report, struct facts *facts)
{
    const struct process *process = facts->process;
    bool resolves = process->objects.count;
    add_row(report, path_basename(process->program), resolves ? ROW_PASSED : ROW_FAILED,
            resolves ? describe_links(process) : "the loader would refuse it");
    /* NVIDIA's own libraries are tried on the GPU itself. */
    EACH (const struct object, object, process->objects)
        if (!family_of(object->name) && describe_gpu_code(object->requester.file))
            diagnose_code(report, facts, object->requester.file);
}
