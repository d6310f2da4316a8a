/* A working driver finds no GPU: there is none, or a variable hides it. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/driver_init_state.h"
#include "analysis/process_exit.h"
#include "analysis/stated_failures.h"
#include "analysis/visible_gpus.h"
#include "base/quote.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "fixes/host_fixes.h"
#include "fixes/visible_devices.h"
#include "model/gpus.h"
#include "model/inherited.h"
#include "model/outputs.h"

/* The call that said so, if the program needed a GPU; else NULL. */
static const struct call *call_that_found_no_gpu(const struct facts *facts,
                                                 const struct failure *failure)
{
    const struct call *no_device = call_with_status(facts->calls, CUDA_NO_DEVICE);
    const struct call *count = call_that_counted_gpus(facts);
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

/* The driver rejects a list that repeats a GPU as an invalid device. */
static const struct call *call_that_rejected_the_list(const struct failure *failure)
{
    const struct call *call = failure->inner_call;
    return failure->call && call && status_is_cudas(call->status, CUDA_INVALID_DEVICE) &&
                   is_one_of(call->function, "cuInit cudaGetDeviceCount")
               ? call
               : NULL;
}

/* `answer` is the driver's, and may be NULL. */
static struct finding *report_hidden(const struct facts *facts, const struct failure *failure,
                                     struct visible_gpus visible, struct event_time when,
                                     const struct call *answer)
{
    struct finding *finding = new_driver_finding(
        facts, failure, CODE_DEVICE_HIDDEN, when,
        format("CUDA_VISIBLE_DEVICES=%s hides every GPU", shell_word(visible.value)));
    add_inner_call(finding, failure, answer);
    add_evidence(finding, visible.fault == ENTRY_IS_PAST_THE_COUNT ? "numbering" : "reason",
                 describe_list_fault(visible, &facts->model->trace->host));
    finding->fix = fix_visible_devices(facts, visible);
    return finding;
}

struct finding *diagnose_device_hidden(const struct facts *facts, const struct failure *failure)
{
    const struct host *host = &facts->model->trace->host;
    const struct call *no_device = call_that_found_no_gpu(facts, failure);
    const struct call *answer = no_device ? no_device : call_that_rejected_the_list(failure);
    if (!answer)
        return NULL;
    struct visible_gpus visible =
        visible_gpus_for(variable_at(facts->process, VISIBLE_DEVICES, answer->when), host,
                         (struct optional){true, 0});
    if (!visible.fault || visible.entries.count ||
        (!no_device && visible.fault != ENTRY_IS_REPEATED))
        return NULL;
    return report_hidden(facts, failure, visible, answer->when, answer);
}

/* PyTorch can count the GPUs through NVML and its own reading of the variable, without cuInit. */
struct finding *diagnose_device_hidden_at_exit(const struct facts *facts,
                                               const struct failure *failure)
{
    const struct host *host = &facts->model->trace->host;
    const struct message_match *message = message_suggesting(facts->process, "device-hidden");
    if (!message || ended_with_another_error(facts->process, message) || facts->driver_init ||
        !host_shows_gpu(host))
        return NULL;
    struct event_time end = time_of_last_event(facts);
    struct visible_gpus visible =
        visible_gpus_for(visible_devices_at_init(facts, end), host, (struct optional){0});
    if (!visible.fault || visible.entries.count)
        return NULL;
    struct finding *finding = report_hidden(facts, failure, visible, end, NULL);
    add_evidence(finding, "message", message->text);
    return finding;
}
