#include "findings/conclusions.h"

#include "analysis/calls.h"

bool is_load_explained(const struct conclusions *so_far, const struct failed_load *failed)
{
    return so_far->is_load_explained[failed->index];
}

static bool is_at_or_after(const struct call *call, struct optional from)
{
    return from.is_set && call->when.order >= from.number;
}

bool is_call_explained(const struct conclusions *so_far, const struct call *call)
{
    return is_at_or_after(call, so_far->calls_explained_from) ||
           list_has(so_far->explained_calls, call);
}

bool is_unexplained_load(const struct conclusions *so_far, const struct failed_load *failed)
{
    return failed->impact != IMPACT_NONE && !is_load_explained(so_far, failed);
}

bool is_unexplained_call(const struct facts *facts, const struct conclusions *so_far,
                         const struct call *call)
{
    return counts_as_failure(facts, call) && !is_call_explained(so_far, call) &&
           !is_at_or_after(call, so_far->calls_presumed_from) && !was_overcome(facts, call);
}

bool has_a_cause(const struct conclusions *so_far)
{
    EACH (const struct finding, finding, so_far->findings)
        if (finding->severity == SEVERITY_CAUSE)
            return true;
    return false;
}
