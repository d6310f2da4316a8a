/* The driver and the GPU are both there, but the host lacks something else that CUDA needs.
 * nvidia-smi does not need it, and so shows no problem. */
#include "rules/rule.h"

#include "analysis/failure.h"
#include "base/text.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "fixes/host_fixes.h"
#include "model/gpus.h"

static struct finding *new_not_ready(const struct facts *facts, const struct failure *failure,
                                     const struct call *matching_call, const char *summary)
{
    struct finding *finding =
        new_driver_finding(facts, failure, CODE_HOST_NOT_READY, matching_call->when, summary);
    add_inner_call(finding, failure, matching_call);
    add_evidence(finding, "machine", describe_host(&facts->model->trace->host));
    return finding;
}

static struct finding *report_fabric(const struct facts *facts, const struct failure *failure,
                                     const struct call *matching_call)
{
    const struct host *host = &facts->model->trace->host;
    struct finding *finding = new_not_ready(
        facts, failure, matching_call,
        host->nvswitches
            ? "the GPUs are waiting for the fabric manager to set up their NVSwitches"
            : "a service that the driver needs is not running, usually the fabric manager");
    add_evidence(finding, "NVSwitches", host->nvswitches ? format("%ld", host->nvswitches) : NULL);
    finding->fix = fix_on_host(
        facts,
        format("start the fabric manager, which must have the same version as the driver%s",
               host->kernel_module ? format(", %s", host->kernel_module) : ""),
        "systemctl restart nvidia-fabricmanager");
    return finding;
}

static bool is_known_absent(struct optional fact)
{
    return fact.is_set && !fact.number;
}

static struct finding *report_uvm(const struct facts *facts, const struct failure *failure,
                                  const struct call *matching_call)
{
    const struct host *host = &facts->model->trace->host;
    /* Up to Orin, a Jetson computes through nvgpu, and has nvidia.ko only for its display. */
    if (host->jetson && !host->uvm_module.number)
        return NULL;
    if (is_known_absent(host->uvm_module) || is_known_absent(host->uvm_node)) {
        struct finding *finding = new_not_ready(facts, failure, matching_call,
                                                is_known_absent(host->uvm_module)
                                                    ? "the kernel module nvidia_uvm is not loaded"
                                                    : "there is no /dev/nvidia-uvm");
        finding->fix =
            fix_on_host(facts, "load nvidia_uvm and create its device", "nvidia-modprobe -c 0 -u");
        return finding;
    }
    if (!host->suspends)
        return NULL;
    struct finding *finding = new_not_ready(
        facts, failure, matching_call, "CUDA has not recovered since the machine was suspended");
    add_evidence(finding, "suspended", format("%ld times since boot", host->suspends));
    add_evidence(finding, "caution", "this status has other causes, which reloading does not fix");
    finding->fix = fix_on_host(facts, "stop everything that uses the GPU, and reload nvidia_uvm",
                               "rmmod nvidia_uvm\nmodprobe nvidia_uvm");
    return finding;
}

struct finding *diagnose_host_not_ready(const struct facts *facts, const struct failure *failure)
{
    if (!failure->call)
        return NULL;
    const struct call *not_ready =
        matching_call_among(failure, "CUDA_ERROR_SYSTEM_NOT_READY cudaErrorSystemNotReady");
    if (not_ready)
        return report_fabric(facts, failure, not_ready);
    const struct call *inner = failure->inner_call;
    return inner && inner->status.code == CUDA_UNKNOWN && host_shows_gpu(&facts->model->trace->host)
               ? report_uvm(facts, failure, inner)
               : NULL;
}
