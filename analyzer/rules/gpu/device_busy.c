/* The GPU is there, but it refuses this process a context: usually because of its compute mode. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/devices.h"
#include "analysis/driver_init_state.h"
#include "analysis/process_exit.h"
#include "analysis/stated_failures.h"
#include "base/text.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "fixes/host_fixes.h"
#include "fixes/installers.h"
#include "model/gpus.h"
#include "model/inherited.h"
#include "model/programs.h"
#include "nvidia/visible_devices.h"

static const char LIST_USERS[] = "nvidia-smi --query-compute-apps=pid,name --format=csv";
static const char LIST_MODES[] = "nvidia-smi --query-gpu=index,compute_mode --format=csv";

static bool creates_a_context(const struct call *call)
{
    return starts_with(call->function, "cuCtxCreate") ||
           equal(call->function, "cuDevicePrimaryCtxRetain");
}

static bool is_unavailable(const struct call *call)
{
    return status_is_cudas(call->status, CUDA_DEVICE_UNAVAILABLE) ||
           status_is_named(call->status, "cudaErrorDeviceAlreadyInUse");
}

/* Older drivers refuse a context with INVALID_DEVICE in exclusive mode, and with UNKNOWN in
 * prohibited mode. */
static bool is_refusal(const struct call *call, enum compute_mode mode)
{
    return call && (is_unavailable(call) ||
                    (creates_a_context(call) &&
                     ((call->status.code == CUDA_INVALID_DEVICE && mode != MODE_SHARED) ||
                      (call->status.code == CUDA_UNKNOWN && mode == MODE_PROHIBITED))));
}

static bool had_a_context_at(const struct process *process, struct event_time when)
{
    const struct step *last = list_last(&process->steps);
    if (process->exit_status.kind != EXIT_STILL_RUNNING && process->exit_status.time < when.time &&
        (!last || last->event->time < when.time))
        return false;
    LIST(const struct call) calls = {0};
    list_add_all(&calls, process->calls);
    list_add_all(&calls, process->successes);
    /* A call is recorded when it returns, and creating a context is slower than being refused. */
    EACH (const struct call, call, calls)
        if (!call->status.code && creates_a_context(call) &&
            microseconds_between(when.time, call->when.time) < IMMEDIATE_FAILURE_MICROSECONDS)
            return true;
    return false;
}

/* Another process of the job that had a context then, and saw the same GPUs. */
static const struct process *holder_in_job(const struct facts *facts, struct event_time when)
{
    const struct process *own = facts->process;
    const char *visible = variable_at(own, VISIBLE_DEVICES, when);
    EACH (const struct process, other, facts->model->processes)
        if (other != own && equal(other->start->host, own->start->host) &&
            had_a_context_at(other, when) &&
            equal(variable_at(other, VISIBLE_DEVICES, when), visible))
            return other;
    return NULL;
}

static struct fix fix_mode(const struct facts *facts, const char *summary)
{
    struct fix fix = fix_on_host(facts, summary, "nvidia-smi --compute-mode=DEFAULT");
    fix.summary = summary;
    return fix;
}

static void explain_mode(const struct facts *facts, struct finding *finding, enum compute_mode mode)
{
    const struct process *holder = holder_in_job(facts, finding->when);
    if (mode == MODE_PROHIBITED) {
        finding->summary = "the GPU is in prohibited mode, so no process can use it";
        finding->fix = fix_mode(facts, "use another GPU, or allow its use, as root on the host");
    } else if (mode == MODE_SHARED) {
        finding->summary = "the GPU is unavailable, although its compute mode allows sharing";
        finding->fix.summary = "see what else uses it; if nothing does, look for Xid errors in "
                               "`dmesg`, and check a virtual GPU's licence";
        list_add(&finding->fix.commands, LIST_USERS);
    } else if (holder) {
        finding->summary = format("the GPU is %sin exclusive mode, and another process of this job "
                                  "has a GPU open",
                                  mode == MODE_EXCLUSIVE ? "" : "probably ");
        add_evidence(finding, "open in",
                     format("%s (pid %ld)", process_name(holder), holder->start->pid));
        finding->fix = fix_mode(facts, "give each process its own GPU with CUDA_VISIBLE_DEVICES, "
                                       "or let processes share GPUs, as root on the host");
    } else {
        finding->summary =
            mode == MODE_EXCLUSIVE
                ? "the GPU is in exclusive mode, and another process is using it"
                : "the GPU is busy: usually it is in exclusive mode, and another process has it";
        finding->fix.summary = "wait for that process, or choose a free GPU with "
                               "CUDA_VISIBLE_DEVICES; to see who has it, and its mode";
        list_add(&finding->fix.commands, LIST_USERS);
        list_add(&finding->fix.commands, LIST_MODES);
        add_evidence(finding, "caution",
                     mode == MODE_EXCLUSIVE ? NULL
                                            : "a GPU that is prohibited, has failed or is an "
                                              "unlicensed virtual one gives this error too");
    }
    finding->fix.is_outside_the_image = true;
}

struct finding *diagnose_device_busy(const struct facts *facts, const struct failure *failure)
{
    struct optional device = requested_device(facts, failure->call);
    enum compute_mode mode = compute_mode_of(facts->process, device);
    const struct call *refusal = is_refusal(failure->call, mode)         ? failure->call
                                 : is_refusal(failure->inner_call, mode) ? failure->inner_call
                                                                         : NULL;
    if (!refusal)
        return NULL;
    struct finding *finding =
        new_driver_finding(facts, failure, CODE_DEVICE_BUSY, refusal->when, NULL);
    add_inner_call(finding, failure, refusal);
    explain_mode(facts, finding, mode);
    return finding;
}

/* The runtime creates the context inside whichever function needs it first, watched or not. */
struct finding *diagnose_device_busy_at_exit(const struct facts *facts,
                                             const struct failure *failure)
{
    const struct message_match *message = final_message_blaming(facts->process, "device-busy");
    if (!message || !may_have_used_the_gpu(facts) ||
        descendant_has_call(facts->model, facts->process, is_unavailable))
        return NULL;
    struct finding *finding =
        new_driver_finding(facts, failure, CODE_DEVICE_BUSY, time_of_last_event(facts), NULL);
    add_evidence(finding, "message", message->text);
    explain_mode(facts, finding, compute_mode_of(facts->process, (struct optional){0}));
    return finding;
}
