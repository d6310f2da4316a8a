/* The toolkit's stub of NVML was loaded. It says DRIVER_NOT_LOADED, whether or not that is so. */
#include "rules/rule.h"

#include "analysis/driver_init_state.h"
#include "analysis/process_exit.h"
#include "analysis/stated_failures.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "model/gpus.h"
#include "model/outputs.h"
#include "rules/driver/driver_stub.h"

/* A copy of the stub may be in any directory. The driver's own file has its release in its name,
 * except under WSL and on a Jetson, and does not say this while the kernel module is loaded. */
static bool is_stubs_answer(const struct facts *facts, const struct call *call)
{
    const struct host *host = &facts->model->trace->host;
    if (!call->library || !status_is_named(call->status, "NVML_ERROR_DRIVER_NOT_LOADED"))
        return false;
    const struct file *file = call->library->requester.file;
    return is_in_stubs_dir(file) ||
           (!file->version && !host->wsl && !host->jetson && host_shows_gpu(host) &&
            !host->denied_nodes.count && !host->withheld_nodes.count);
}

static struct finding *report_stub(const struct facts *facts, const struct call *answer)
{
    struct finding *finding = new_driver_finding(
        facts, &(struct failure){.call = answer}, CODE_DRIVER_STUB, answer->when,
        "the libnvidia-ml that was loaded is the toolkit's stub, which is only for linking");
    finding->library = answer->library->name;
    explain_stub(facts, finding, answer->library->requester.file, API_NVML);
    return finding;
}

struct finding *diagnose_nvml_stub(const struct facts *facts, const struct failure *failure)
{
    return is_stubs_answer(facts, failure->call) ? report_stub(facts, failure->call) : NULL;
}

/* Most programs can do without NVML. So after other calls, the stub counts only if its caller then
 * failed, as NCCL does, or if the final error names it. */
struct finding *diagnose_nvml_stub_at_exit(const struct facts *facts, const struct failure *failure)
{
    (void)failure;
    const struct message_match *message = message_suggesting(facts->process, "driver-stub");
    bool is_stated = message && !ended_with_another_error(facts->process, message);
    const struct call *answer = NULL;
    const struct call *symptom = NULL;
    EACH (const struct call, call, facts->process->calls) {
        if (is_stubs_answer(facts, call))
            answer = call;
        else if (answer && answer->caller && call->library == answer->caller && call->status.code &&
                 !call->has_later_success && !symptom)
            symptom = call;
    }
    if (!answer || (!symptom && !is_stated))
        return NULL;
    struct finding *finding = report_stub(facts, answer);
    add_call_evidence(finding, "led to", symptom);
    add_evidence(finding, "message", symptom ? NULL : message->text);
    cover_calls_from(finding, answer->when);
    return finding;
}
