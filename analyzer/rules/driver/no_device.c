/* A working driver finds no GPU: there is none, or a variable hides it. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/devices.h"
#include "analysis/driver_init_state.h"
#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "fixes/host_fixes.h"
#include "model/gpus.h"
#include "model/inherited.h"

/* The call that said so, if the program needed a GPU; else NULL. */
static const struct call *call_that_found_no_gpu(const struct facts *facts,
                                                 const struct failure *failure)
{

    const struct call *no_device = call_with_status(facts->calls, CUDA_NO_DEVICE);
    const struct call *count = call_with_value(facts->calls, "cuDeviceGetCount cudaGetDeviceCount");
    if (!no_device && count && count->value.number == 0)
        no_device = count;
    if (!no_device ||
        !(failure->call || (no_device == count && asks_for_the_gpu(facts, count->caller))))
        return NULL;
    return no_device;
}

struct finding *diagnose_no_device(const struct facts *facts, const struct failure *failure)
{
    const struct call *no_device = call_that_found_no_gpu(facts, failure);
    const struct host *host = &facts->model->trace->host;
    if (!no_device || host_shows_gpu(host))
        return NULL;
    /* With the other values that request no GPU, the container gets no driver library either. */
    bool was_left_out = host->container && !equal(host->container, "apptainer") &&
                        host->kernel_module &&
                        equal(variable_in(facts->process->env, "NVIDIA_VISIBLE_DEVICES"), "none");
    struct finding *finding = new_driver_finding(
        facts, failure, was_left_out ? CODE_DEVICE_HIDDEN : CODE_DEVICE_MISSING, no_device->when,
        was_left_out ? "NVIDIA_VISIBLE_DEVICES=none gave this container the driver, but no GPU"
                     : "the driver library is there, but it finds no GPU");
    add_inner_call(finding, failure, no_device);
    add_evidence(finding, "driver", describe_file(facts->driver->requester.file));
    add_evidence(finding, "machine", describe_host(host));
    finding->fix = fix_for_host(facts, MISSING_DEVICE);
    if (was_left_out)
        add_evidence(finding, "caution", "this variable is read only when the container starts");
    /* CUDA_VISIBLE_DEVICES may stand in the way too, once there is a GPU. */
    finding->explains.is_partial = true;
    return finding;
}

/* CUDA stops reading the list at the first entry that names no GPU. */
static bool hides_every_gpu(const char *visible_devices, const struct host *host)
{
    if (!visible_devices || starts_with(visible_devices, "GPU-") ||
        starts_with(visible_devices, "MIG-") || starts_with(visible_devices, " "))
        return false;
    int index = leading_number(visible_devices);
    /* With no device nodes to count, the failure itself shows that the index is out of range. */
    if (!host->gpu_nodes)
        return index < 0 || (index > 0 && host_shows_gpu(host));
    return index < 0 || index >= count_open_gpus(host);
}

struct finding *diagnose_device_hidden(const struct facts *facts, const struct failure *failure)
{
    const struct call *no_device = call_that_found_no_gpu(facts, failure);
    const char *visible =
        no_device ? variable_at(facts->process, "CUDA_VISIBLE_DEVICES", no_device->when) : NULL;
    if (!no_device || !hides_every_gpu(visible, &facts->model->trace->host))
        return NULL;
    struct finding *finding =
        new_driver_finding(facts, failure, CODE_DEVICE_HIDDEN, no_device->when,
                           format("CUDA_VISIBLE_DEVICES=%s hides every GPU", shell_word(visible)));
    enum slurm slurm = slurm_job_of(facts->process);
    add_inner_call(finding, failure, no_device);
    if (leading_number(visible) >= 0 && facts->model->trace->host.gpu_nodes)
        add_evidence(finding, "numbering",
                     format("GPUs are numbered from 0, and this process can open %ld",
                            count_open_gpus(&facts->model->trace->host)));
    if (!equal(visible, variable_in(facts->process->env, "CUDA_VISIBLE_DEVICES"))) {
        finding->fix.summary = "remove the line of the program that sets it";
    } else if (slurm != SLURM_ABSENT) {
        /* Unsetting it could hand the job other people's GPUs. */
        finding->fix.summary = slurm == SLURM_WITH_GPU ? "leave it as Slurm sets it" : ASK_SLURM;
    } else {
        finding->fix.summary = "unset it";
        list_add(&finding->fix.settings, NEW(struct setting, "CUDA_VISIBLE_DEVICES", NULL));
    }
    return finding;
}
