/* Adds findings and their evidence, and marks what they explain. */
#include "analysis/facts.h"

#include "base/arena.h"
#include "base/text.h"

struct finding *add_finding(struct inquiry *inquiry, const char *code, enum severity severity,
                            struct moment moment, const char *summary)
{
    struct finding *finding = NEW(struct finding, .code = code, .severity = severity,
                                  .effect = EFFECT_NONE, .summary = summary, .moment = moment);
    list_add(&finding->processes, inquiry->process);
    list_add(&inquiry->findings, finding);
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

void add_search_shortfalls(const struct inquiry *inquiry, struct finding *finding)
{
    struct list shortfalls = inquiry->model->trace->host.search_shortfalls;
    add_evidence(finding, "cut short",
                 shortfalls.count ? format("%s; a copy may lie there", join(shortfalls, "; "))
                                  : NULL);
}

bool has_a_cause(const struct inquiry *inquiry)
{
    EACH (const struct finding, finding, inquiry->findings)
        if (finding->severity == SEVERITY_CAUSE)
            return true;
    return false;
}

enum severity severity_of(const struct need *need)
{
    return need->harm == HARM_DONE ? SEVERITY_CAUSE : SEVERITY_WARNING;
}

void close_need(struct inquiry *inquiry, struct need *need, struct finding *finding)
{
    need->is_explained = true;
    finding->library = or_else(finding->library, need->wanted);
    finding->leaves_doubt = need->harm != HARM_DONE;
    add_call_evidence(finding, "led to", need->symptom);
    list_add(&inquiry->explained_calls, need->symptom);
    if (!equal(finding->code, "foreign-interposer"))
        add_evidence(finding, "replay", disagreement_over(need->load, need->replay));
    if (need->harm != HARM_DONE)
        add_evidence(finding, "caution", "the program may have expected this load to fail");
    else if (need->is_blamed_by_timing)
        add_evidence(finding, "caution",
                     "if the error above is about something else, the program caught this one");
}

void explain_calls_from(struct inquiry *inquiry, struct moment moment)
{
    EACH (const struct call, call, inquiry->process->calls)
        if (call->moment.order >= moment.order && is_programs_failure(call))
            list_add(&inquiry->explained_calls, call);
}
