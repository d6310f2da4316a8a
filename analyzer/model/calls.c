#include "model/calls.h"

#include "base/text.h"
#include "nvidia/statuses.h"

const char *describe_status(struct status status)
{
    return format("%s (%ld)", or_else(status_name(status), "an unnamed status"), status.code);
}

const char *describe_call(const struct call *call)
{
    const char *times =
        call->count > 1 ? format(", %s%ld times", call->may_be_more ? "at least " : "", call->count)
                        : "";
    if (call->value.is_set)
        return format("%s reported %ld", call->function, call->value.number);
    return format("%s returned %s%s", call->function, describe_status(call->status), times);
}

void model_limit_failed_calls(struct process *process)
{
    enum { KEPT_AT_EACH_END = 256 };
    LIST(struct call) failures = {0};
    EACH (struct call, call, process->calls)
        if (call->status.code && !status_is_routine(call->function, call->status))
            list_add(&failures, call);
    for (size_t i = KEPT_AT_EACH_END; i + KEPT_AT_EACH_END < failures.count; i++)
        ((struct call *)failures.items[i])->is_over_limit = true;
}

void model_mark_inexact_counts(struct process *process)
{
    const struct step *last = list_last(&process->steps);
    bool wrote_final_counts =
        last &&
        (last->event->type == EVENT_EXIT || last->event->type == EVENT_ABORT ||
         last->event->type == EVENT_EXEC) &&
        (last->event->type != EVENT_EXEC || process->exit_status.kind == EXIT_BY_EXEC);
    /* The shim writes a count at each power of two, so a count of 1 is exact. */
    EACH (struct call, call, process->calls)
        call->may_be_more = !wrote_final_counts && call->count > 1;
}
