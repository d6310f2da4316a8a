/* A driver and a GPU that are both there, on a machine that lacks something else that CUDA needs.
 * nvidia-smi needs none of it, and so looks fine. */
#include "analysis/driver_init_state.h"

#include "base/text.h"
#include "fixes/host_fixes.h"

static struct finding *add_unready(struct facts *facts, const struct driver_init_state *init,
                                   const struct call *matching_call, const char *summary)
{
    struct finding *finding =
        add_driver_finding(facts, init, "host-not-ready", matching_call->when, summary);
    add_inner_call(finding, init, matching_call);
    add_evidence(finding, "machine", describe_host(&facts->model->trace->host));
    return finding;
}

static void report_fabric(struct facts *facts, const struct driver_init_state *init,
                          const struct call *matching_call)
{
    const struct host *host = &facts->model->trace->host;
    struct finding *finding = add_unready(
        facts, init, matching_call,
        host->nvswitches ? "the GPUs wait for the fabric manager to set up their NVSwitches"
                         : "a service that the driver needs is not running, as a rule the fabric "
                           "manager");
    add_evidence(finding, "NVSwitches", host->nvswitches ? format("%ld", host->nvswitches) : NULL);
    finding->fix =
        fix_on_host(facts,
                    format("start the fabric manager, which must be of the driver's own release%s",
                           host->kernel_module ? format(", %s", host->kernel_module) : ""),
                    "systemctl restart nvidia-fabricmanager");
}

static bool lacks(struct optional fact)
{
    return fact.is_set && !fact.number;
}

static bool diagnose_uvm(struct facts *facts, const struct driver_init_state *init,
                         const struct call *matching_call)
{
    const struct host *host = &facts->model->trace->host;
    if (lacks(host->uvm_module) || lacks(host->uvm_node)) {
        add_unready(facts, init, matching_call,
                    lacks(host->uvm_module) ? "the kernel module nvidia_uvm is not loaded"
                                            : "there is no /dev/nvidia-uvm")
            ->fix =
            fix_on_host(facts, "load nvidia_uvm and create its device", "nvidia-modprobe -c 0 -u");
        return true;
    }
    if (!host->suspends)
        return false;
    struct finding *finding = add_unready(facts, init, matching_call,
                                          "CUDA has not come back since the machine was suspended");
    add_evidence(finding, "suspended", format("%ld times since boot", host->suspends));
    add_evidence(finding, "caution", "this status has other causes, which a reload does not cure");
    finding->fix = fix_on_host(facts, "stop all that uses the GPU, and reload nvidia_uvm",
                               "rmmod nvidia_uvm\nmodprobe nvidia_uvm");
    return true;
}

bool diagnose_readiness(struct facts *facts, const struct driver_init_state *init)
{
    if (!init->symptom)
        return false;
    const struct call *not_ready =
        matching_call_among(init, "CUDA_ERROR_SYSTEM_NOT_READY cudaErrorSystemNotReady");
    if (not_ready)
        report_fabric(facts, init, not_ready);
    return not_ready || (init->inner_failure && init->inner_failure->status.code == CUDA_UNKNOWN &&
                         host_shows_gpu(&facts->model->trace->host) &&
                         diagnose_uvm(facts, init, init->inner_failure));
}
