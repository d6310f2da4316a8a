/* The machine or the environment does not meet a term of --require. */
#include "rules/rule.h"

#include "analysis/process_exit.h"
#include "base/text.h"
#include "findings/finding.h"
#include "rules/check/require_eval.h"

struct finding *diagnose_requirement_unmet(const struct facts *facts, const struct failure *failure)
{
    struct term_result result = evaluate_term(facts->model, failure->rows, failure->term);
    if (result.outcome != ROW_FAILED)
        return NULL;
    struct finding *finding =
        new_finding(facts, CODE_REQUIREMENT_UNMET, SEVERITY_CAUSE, time_of_last_event(facts),
                    format("%s is required, but %s", failure->term->text, result.found));
    finding->fix.summary = result.advice;
    return finding;
}
