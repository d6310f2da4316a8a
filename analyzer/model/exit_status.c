/* How processes ended that could not say so themselves, from what their parents saw. */
#include "model/model.h"

#include <signal.h>

#include "base/arena.h"
#include "base/text.h"

/* With the parent in the key, a pid that is used again elsewhere cannot mislead. */
static const char *reaping_key(const struct event *start, int64_t parent_pid, int64_t pid)
{
    return format("%s %ld %ld", or_else(start->host, ""), parent_pid, pid);
}

void model_note_reaping(struct model *model, const struct process *parent,
                        const struct event *event)
{
    const char *key = reaping_key(parent->start, parent->start->pid, event->pid);
    struct list *events = table_get(&model->reaps, key);
    if (!events)
        table_set(&model->reaps, key, events = NEW(struct list, 0));
    list_add(events, event);
}

const struct event *model_reaping(const struct model *model, const struct event *start,
                                  int64_t parent_pid, int64_t pid, int64_t time)
{
    const struct list *events = table_get(&model->reaps, reaping_key(start, parent_pid, pid));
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

struct manifest_entry {
    struct process *process;
    const struct event *reaped;
    bool is_contested;
};

/* system and pclose name no pid. Their news is taken only if one shell alone can be meant. */
static void settle_shells(const struct model *model)
{
    struct table claimants_by_news = {0};
    struct list manifest = {0};
    EACH (struct process, process, model->processes) {
        const struct event *start = process->start;
        const struct event *reaped =
            process->exit_status.kind == EXIT_UNSEEN
                ? model_reaping(model, start, start->ppid, 0, start->started)
                : NULL;
        if (!reaped)
            continue;
        const char *key = address_of(reaped);
        struct manifest_entry *earlier = table_get(&claimants_by_news, key);
        if (earlier) {
            earlier->is_contested = true;
            continue;
        }
        list_add(&manifest, NEW(struct manifest_entry, process, reaped, false));
        table_set(&claimants_by_news, key, list_last(&manifest));
    }
    EACH (const struct manifest_entry, claim, manifest)
        if (!claim->is_contested)
            claim->process->exit_status = exit_status_of_reaping(claim->reaped);
}

void model_settle_exit_statuses(const struct model *model)
{
    EACH (struct process, process, model->processes) {
        const struct event *start = process->start;
        if (process->exit_status.kind == EXIT_WITH_CODE ||
            process->exit_status.kind == EXIT_BY_EXEC)
            continue;
        const struct event *reaped =
            model_reaping(model, start, start->ppid, start->pid, start->started);
        /* A handler may have survived the abort. */
        if (reaped && !(process->exit_status.called_abort && reaped->signal == SIGABRT))
            process->exit_status = exit_status_of_reaping(reaped);
    }
    settle_shells(model);
}

void model_mark_open_counts(struct process *process)
{
    const struct step *last = list_last(&process->steps);
    bool wrote_its_counts =
        last &&
        (last->event->type == EVENT_EXIT || last->event->type == EVENT_ABORT ||
         last->event->type == EVENT_EXEC) &&
        (last->event->type != EVENT_EXEC || process->exit_status.kind == EXIT_BY_EXEC);
    /* Counts are written at each power of two, so a count of 1 is exact. */
    EACH (struct call, call, process->calls)
        call->may_be_more = !wrote_its_counts && call->count > 1;
}
