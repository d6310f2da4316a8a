#include "model/reaping.h"

#include <signal.h>

#include "base/arena.h"
#include "base/text.h"

/* The key includes the parent, so that a pid that is reused under another parent does not match. */
static const char *reaping_key(const struct event *start, int64_t parent_pid, int64_t pid)
{
    return format("%s %ld %ld", or_else(start->host, ""), parent_pid, pid);
}

void model_add_reaping(struct model *model, const struct process *parent, const struct event *event)
{
    const char *key = reaping_key(parent->start, parent->start->pid, event->pid);
    LIST(struct event) *events = table_get(&model->reapings, key);
    if (!events)
        table_set(&model->reapings, key, events = NEW(LIST(struct event), 0));
    list_add(events, event);
}

const struct event *model_reaping(const struct model *model, const struct event *start,
                                  int64_t parent_pid, int64_t pid, int64_t time)
{
    const LIST(struct event) *events =
        table_get(&model->reapings, reaping_key(start, parent_pid, pid));
    for (size_t i = 0; events && i < events->count; i++)
        if (((const struct event *)events->items[i])->time >= time)
            return events->items[i];
    return NULL;
}

struct exit_status exit_status_of_reaping(const struct event *reaped)
{
    return (struct exit_status){.kind = reaped->signal ? EXIT_BY_SIGNAL : EXIT_WITH_CODE,
                                .number = reaped->signal ? reaped->signal : reaped->status,
                                .time = reaped->time};
}

struct shell_match {
    struct process *process;
    const struct event *reaped;
    bool is_ambiguous;
};

/* system() and pclose() report a status without a pid. It is used only if exactly one child can be
 * the shell that they ran. */
static void resolve_shell_exits(const struct model *model)
{
    TABLE(struct shell_match) match_by_event = {0};
    LIST(struct shell_match) matches = {0};
    EACH (struct process, process, model->processes) {
        const struct event *start = process->start;
        const struct event *reaped =
            process->exit_status.kind == EXIT_UNSEEN
                ? model_reaping(model, start, start->ppid, 0, start->started)
                : NULL;
        if (!reaped)
            continue;
        const char *key = address_of(reaped);
        struct shell_match *earlier = table_get(&match_by_event, key);
        if (earlier) {
            earlier->is_ambiguous = true;
            continue;
        }
        list_add(&matches, NEW(struct shell_match, process, reaped, false));
        table_set(&match_by_event, key, list_last(&matches));
    }
    EACH (const struct shell_match, match, matches)
        if (!match->is_ambiguous)
            match->process->exit_status = exit_status_of_reaping(match->reaped);
}

void model_resolve_exit_statuses(const struct model *model)
{
    EACH (struct process, process, model->processes) {
        const struct event *start = process->start;
        if (process->exit_status.kind == EXIT_WITH_CODE ||
            process->exit_status.kind == EXIT_BY_EXEC)
            continue;
        const struct event *reaped =
            model_reaping(model, start, start->ppid, start->pid, start->started);
        /* The parent's status overrides a recorded abort, which a signal handler may have survived.
         */
        if (reaped && !(process->exit_status.called_abort && reaped->signal == SIGABRT))
            process->exit_status = exit_status_of_reaping(reaped);
    }
    resolve_shell_exits(model);
}
