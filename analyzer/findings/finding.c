#include "findings/finding.h"

#include "base/arena.h"
#include "base/text.h"
#include "model/calls.h"
#include "nvidia/libraries.h"

enum { MAX_MESSAGE_LINES = 3 };

struct finding *new_finding(const struct facts *facts, enum finding_code code,
                            enum severity severity, struct event_time when, const char *summary)
{
    struct finding *finding =
        NEW(struct finding, .code = code, .severity = severity, .effect = EFFECT_NONE,
            .basis = BASIS_NONE, .summary = summary, .when = when);
    list_add(&finding->processes, facts->process);

    return finding;
}

struct finding *new_refined_finding(const struct finding *shallow, enum finding_code code)
{
    struct finding *finding = arena_copy(shallow, sizeof *shallow);
    finding->code = code;
    finding->summary = NULL;
    finding->evidence = EMPTY_LIST;
    finding->fix = (struct fix){0};
    return finding;
}

bool is_open_finding(const struct finding *finding)
{
    return finding->severity == SEVERITY_CAUSE || finding->makes_verdict_unknown;
}

bool has_open_finding(LIST(const struct finding) findings)
{
    EACH (const struct finding, finding, findings)
        if (is_open_finding(finding))
            return true;
    return false;
}

void demote(struct finding *finding, enum severity severity)
{
    finding->severity = severity > finding->severity ? severity : finding->severity;
    finding->was_demoted = true;
    finding->basis = BASIS_NONE;
    finding->effect = EFFECT_NONE;
    finding->makes_verdict_unknown = false;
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
    add_message_evidence(finding, call);
}

void add_message_evidence(struct finding *finding, const struct call *call)
{
    LIST(const char) lines = split(call->message, "\n");
    const char *speaker = call->watched ? family_of_api(call->watched->api)->title : "it";
    for (size_t i = 0; i < lines.count && i < MAX_MESSAGE_LINES; i++)
        add_evidence(finding, format("%s said", speaker),
                     *(const char *)lines.items[i] ? lines.items[i] : NULL);
}

void add_search_limits_hit(const struct facts *facts, struct finding *finding)
{
    LIST(const char) limits_hit = facts->model->trace->host.search_limits_hit;
    add_evidence(finding, "search limit",
                 limits_hit.count
                     ? format("%s; a copy may have been missed", join(limits_hit, "; "))
                     : NULL);
}

void cover_calls_from(struct finding *finding, struct event_time when)
{
    finding->explains.calls_from = (struct optional){true, when.order};
}
