/* A kernel failed while it ran. Every later call fails too, and libraries turn that into statuses
 * of their own: cublasCreate returns ALLOC_FAILED, although no memory is short. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/driver_init_state.h"
#include "analysis/process_exit.h"
#include "analysis/stated_failures.h"
#include "base/text.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "model/calls.h"
#include "nvidia/kernel_faults.h"
#include "nvidia/libraries.h"

static bool shows_fault(const struct call *call)
{
    return call && kernel_fault_of(call->status);
}

/* The first, unless the program then reset the GPU and went on. */
static const struct call *first_lasting_fault(const struct process *process)
{
    EACH (const struct call, call, process->calls)
        if (shows_fault(call) && !call->has_later_success)
            return call;
    return NULL;
}

/* A library's status, such as EXECUTION_FAILED, only suggests a fault. A driver's status and the
 * text of a failed assertion show one. The first is the cause of any others. */
static const struct message_match *stated_fault(const struct process *process)
{
    const struct message_match *unnamed = NULL;
    EACH (const struct printed, printed, process->printed) {
        EACH (const struct message_match, match, printed->matches) {
            if (kernel_fault_named(match->status))
                return match;
            if (!match->status && equal(match->message->causes, "kernel-fault"))
                unnamed = match;
        }
    }
    return unnamed;
}

/* `fault` is NULL if a message does not say which it was. `label` and `sign` say how it showed. */
static struct finding *report_fault(const struct facts *facts, const struct failure *failure,
                                    struct event_time when, const struct kernel_fault *fault,
                                    const char *label, const char *sign)
{
    bool is_timeout = fault && fault->is_timeout;
    struct finding *finding = new_driver_finding(
        facts, failure, CODE_KERNEL_FAULT, when,
        format("a GPU kernel %s%s", fault ? fault->deed : "failed",
               is_timeout ? ""
                          : "; the fault is in the program or its data, not in the installation"));
    add_evidence(finding, label, sign);
    add_evidence(finding, "usual cause", fault ? fault->usual : NULL);
    if (is_timeout) {
        finding->fix.summary =
            "split the work into shorter kernels, or use a GPU that has no display";
        return finding;
    }
    add_evidence(finding, "caution",
                 "kernels run in the background, so the error appears at some later call");
    /* A command and not a setting, since it finds the fault but does not cure it. */
    finding->fix = (struct fix){
        .summary = "find the kernel: run the program under `compute-sanitizer`, or run it again "
                   "with this, so that it stops at the faulty line",
        .is_outside_the_image = true};
    list_add(&finding->fix.commands, "export CUDA_LAUNCH_BLOCKING=1");
    return finding;
}

static struct finding *report_call(const struct facts *facts, const struct failure *failure,
                                   const struct call *fault)
{
    const char *label = fault == failure->inner_call                    ? "inner call"
                        : !failure->call                                ? "symptom"
                        : fault->when.order > failure->call->when.order ? "after"
                                                                        : "before";
    return report_fault(facts, failure, fault->when, kernel_fault_of(fault->status), label,
                        fault == failure->call ? NULL : describe_call(fault));
}

static struct finding *report_message(const struct facts *facts, const struct failure *failure,
                                      const struct message_match *message)
{
    return report_fault(facts, failure, time_of_last_event(facts),
                        kernel_fault_named(message->status), "message", message->text);
}

/* Whether a library that runs on the GPU failed, and neither it nor the driver gave a reason. */
static bool may_hide_a_fault(const struct failure *failure)
{
    const struct call *call = failure->call;
    return !failure->inner_call && call->watched && call->watched->api != API_DRIVER &&
           call->watched->api != API_RUNTIME && could_be_the_drivers_fault(call) &&
           !family_of_api(call->watched->api)->only_monitors &&
           !status_means_rejected_request(call->status);
}

struct finding *diagnose_kernel_fault(const struct facts *facts, const struct failure *failure)
{
    /* A check runs only NVIDIA's own kernels, on valid data. */
    if (facts->model->trace->check)
        return NULL;
    if (shows_fault(failure->call) || shows_fault(failure->inner_call))
        return report_call(facts, failure,
                           shows_fault(failure->call) ? failure->call : failure->inner_call);
    if (!may_hide_a_fault(failure))
        return NULL;
    const struct call *fault = first_lasting_fault(facts->process);
    /* The first call to show the fault may be the program's clean-up after this failure. */
    if (fault)
        return microseconds_between(failure->call->when.time, fault->when.time) <
                       IMMEDIATE_FAILURE_MICROSECONDS
                   ? report_call(facts, failure, fault)
                   : NULL;
    const struct message_match *message = stated_fault(facts->process);
    return message && ended_soon_after(facts->process, failure->call->when)
               ? report_message(facts, failure, message)
               : NULL;
}

/* A statically linked runtime's statuses are not seen, so no call of the program's may show it. */
struct finding *diagnose_kernel_fault_at_exit(const struct facts *facts,
                                              const struct failure *failure)
{
    if (facts->model->trace->check)
        return NULL;
    const struct call *fault = first_lasting_fault(facts->process);
    const struct message_match *message = stated_fault(facts->process);
    struct finding *finding = fault ? report_call(facts, failure, fault) : NULL;
    if (!fault && message && job_started_the_driver(facts) &&
        !descendant_has_call(facts->model, facts->process, shows_fault))
        finding = report_message(facts, failure, message);
    if (fault)
        cover_calls_from(finding, fault->when);
    return finding;
}
