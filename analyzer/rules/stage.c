#include "rules/stage.h"

#include "analysis/calls.h"
#include "analysis/gpu_use.h"
#include "nvidia/libraries.h"

static bool has_failed_work(const struct facts *facts)
{
    EACH (const struct call, call, facts->process->calls)
        if (counts_as_failure(facts, call) && !is_query(call) && !was_overcome(facts, call))
            return true;
    return false;
}

enum stage stage_of(const struct facts *facts, const struct finding *finding)
{
    const struct failed_load *load = finding->load;
    if (has_failed_work(facts) || (load && load->ended_the_process))
        return FAILED_AT_WORK;
    return code_has_flag(finding->code, LEAVES_NO_GPU) ||
                   (load && is_in_family(load->wanted, FAMILY_DRIVER))
               ? ASKED_FOR_A_GPU
               : TRIED_A_LOAD;
}

struct event_time last_sign_of(const struct process *process, const struct finding *finding)
{
    EACH (const struct call, call, process->calls)
        if (call->when.order == finding->when.order)
            return call->last_repeat;
    return finding->when;
}
