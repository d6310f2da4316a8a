/* Adds findings and their evidence, and marks what they explain. */
#include "analysis/facts.h"

#include "base/arena.h"
#include "base/text.h"

struct finding *add_finding(struct facts *facts, const char *code, enum severity severity,
                            struct event_time when, const char *summary)
{
    struct finding *finding = NEW(struct finding, .code = code, .severity = severity,
                                  .effect = EFFECT_NONE, .summary = summary, .when = when);
    list_add(&finding->processes, facts->process);
    list_add(&facts->findings, finding);
    return finding;
}

void add_evidence(struct finding *finding, const char *label, const char *text)
{
    if (text)
        list_add(&finding->evidence, NEW(struct evidence, label, text));
}

void add_call_evidence(struct finding *finding, const char *label, const struct call *call)
{
    if (!call)
        return;
    add_evidence(finding, label, describe_call(call));
    add_evidence(finding, "cuDNN said", call->message);
}

void add_search_limits_hit(const struct facts *facts, struct finding *finding)
{
    struct list shortfalls = facts->model->trace->host.search_limits_hit;
    add_evidence(finding, "cut short",
                 shortfalls.count ? format("%s; a copy may lie there", join(shortfalls, "; "))
                                  : NULL);
}

bool has_a_cause(const struct facts *facts)
{
    EACH (const struct finding, finding, facts->findings)
        if (finding->severity == SEVERITY_CAUSE)
            return true;
    return false;
}

enum severity severity_of(const struct failed_load *failed)
{
    return failed->impact == IMPACT_CERTAIN ? SEVERITY_CAUSE : SEVERITY_WARNING;
}

void mark_explained(struct facts *facts, struct failed_load *failed, struct finding *finding)
{
    failed->is_explained = true;
    finding->library = or_else(finding->library, failed->wanted);
    finding->makes_verdict_unknown = failed->impact != IMPACT_CERTAIN;
    add_call_evidence(finding, "led to", failed->symptom);
    list_add(&facts->explained_calls, failed->symptom);
    if (!equal(finding->code, "foreign-interposer"))
        add_evidence(finding, "replay", replay_mismatch_of(failed->load, failed->replay));
    if (failed->impact != IMPACT_CERTAIN)
        add_evidence(finding, "caution", "the program may have expected this load to fail");
    else if (failed->is_blamed_by_timing)
        add_evidence(finding, "caution",
                     "if the error above is about something else, the program caught this one");
}

void explain_calls_from(struct facts *facts, struct event_time when)
{
    EACH (const struct call, call, facts->process->calls)
        if (call->when.order >= when.order && is_programs_failure(call))
            list_add(&facts->explained_calls, call);
}
