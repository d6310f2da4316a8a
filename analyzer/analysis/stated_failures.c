#include "analysis/stated_failures.h"

#include "base/text.h"

const struct message_match *message_blaming(const struct process *process, const char *code)
{
    const struct message_match *found = NULL;
    EACH (const struct printed, printed, process->printed)
        EACH (const struct message_match, match, printed->matches)
            if (starts_with(format("%s ", match->message->causes), format("%s ", code)))
                found = match;
    return found;
}

bool ended_with_another_error(const struct process *process, const struct message_match *message)
{
    bool has_final_exception = false;
    EACH (const struct printed, printed, process->printed) {
        if (printed->record->is_final && list_has(printed->matches, message))
            return false;
        has_final_exception |= printed->record->is_final && printed->record->exception;
    }
    return has_final_exception;
}

const struct message_match *final_message_blaming(const struct process *process, const char *code)
{
    const struct message_match *message = message_blaming(process, code);
    return message && !ended_with_another_error(process, message) ? message : NULL;
}

bool is_descendant_of(const struct process *process, const struct process *ancestor)
{
    for (int depth = 0; process && depth < MAX_ANCESTORS; process = process->parent, depth++)
        if (process->parent == ancestor)
            return true;
    return false;
}

bool descendant_has_call(const struct model *model, const struct process *ancestor,
                         bool (*passes)(const struct call *))
{
    EACH (const struct process, process, model->processes)
        if (process->calls.count && is_descendant_of(process, ancestor))
            EACH (const struct call, call, process->calls)
                if (passes(call))
                    return true;
    return false;
}
