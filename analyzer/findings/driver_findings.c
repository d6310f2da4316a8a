#include "findings/driver_findings.h"

#include "base/text.h"
#include "findings/finding.h"

struct finding *new_driver_finding(const struct facts *facts, const struct failure *failure,
                                   enum finding_code code, struct event_time when,
                                   const char *summary)
{
    struct finding *finding = new_finding(facts, code, SEVERITY_CAUSE,
                                          failure->call ? failure->call->when : when, summary);
    finding->library = "libcuda.so.1";
    add_call_evidence(finding, "symptom", failure->call);

    return finding;
}

void add_inner_call(struct finding *finding, const struct failure *failure, const struct call *call)
{
    if (call != failure->call)
        add_call_evidence(finding, "inner call", call);
}
