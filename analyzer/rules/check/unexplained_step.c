#include "rules/check/unexplained_step.h"

#include "analysis/process_exit.h"
#include "base/text.h"
#include "findings/finding.h"

struct finding *report_unexplained_step(const struct facts *facts, const struct row *row)
{
    const struct trial *trial = row->trial;
    const struct process *process = facts->process;
    bool has_hung = equal(trial->outcome, "hung");
    bool has_crashed = equal(trial->outcome, "crashed");
    struct finding *finding =
        new_finding(facts,
                    has_hung      ? CODE_CHECK_HUNG
                    : has_crashed ? CODE_CHECK_CRASHED
                                  : CODE_CHECK_FAILED,
                    SEVERITY_WARNING, time_of_last_event(facts),
                    format("the step \"%s\" %s, and cudawhy cannot tell why", trial->name,
                           has_hung      ? "hung"
                           : has_crashed ? "crashed"
                                         : "failed"));
    const struct call *call = list_last(&process->calls);
    const struct load *load = list_last(&process->loads);
    finding->makes_verdict_unknown = true;
    add_evidence(finding, "result", row->detail);
    add_evidence(finding, "last load", load && (has_hung || has_crashed) ? load->name : NULL);
    add_call_evidence(finding, "last call", call);
    EACH (const char, line, trial->output)
        add_evidence(finding, line == trial->output.items[0] ? "output" : "", line);
    finding->fix.summary =
        has_hung ? "if the disk is only slow, allow more time with --timeout; otherwise look for "
                   "\"Xid\" or \"NVRM\" in dmesg, and check whether nvidia-smi hangs too"
                 : "run `cudawhy report -v` to see the calls and stacks, and attach the trace if "
                   "you report this";
    return finding;
}
