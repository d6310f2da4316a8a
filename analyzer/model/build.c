/* Builds the model from a trace's records: the tree of processes, and the facts about each. */
#include "model/builder.h"

#include "base/arena.h"
#include "base/text.h"

static void inherit(struct builder *child, const struct builder *parent)
{
    struct process *process = child->process;
    /* Only to look for objects in, so that a long line of forks need not be walked. */
    child->forked_from = parent->objects.count ? parent : parent->forked_from;
    process->forked_from = process->parent = parent->process;
    process->program = parent->process->program;
    process->cwd = parent->process->cwd;
    process->argv = parent->process->argv;
    process->env = parent->process->env;
    process->rank = parent->process->rank;
    process->ranks = parent->process->ranks;
    process->is_late = parent->process->is_late;
    EACH (const struct object, object, parent->process->objects) {
        if (object->mapped.time > process->start->started)
            break;
        list_add(&process->objects, object);
    }
}

struct family_tree {
    struct table latest_by_pid;
    struct table by_number;
};

/* As opposed to a process that was killed, and whose pid was then used again. */
static bool could_have_become(const struct model *model, const struct process *earlier,
                              const struct event *start)
{
    const struct event *own = earlier->start;
    const struct event *reaped = model_reaping(model, own, own->ppid, own->pid, own->started);
    return earlier->exit_status.kind == EXIT_UNSEEN && !(reaped && reaped->time < start->started);
}

static struct builder *add_process(struct model *model, struct family_tree *tree,
                                   const struct event *start)
{
    struct process *process = NEW(
        struct process, .start = start, .env = start->env, .program = or_else(start->program, "?"),
        .cwd = start->cwd, .rank = start->rank, .ranks = start->ranks, .is_late = start->late);
    struct builder *builder = NEW(struct builder, .process = process);
    struct builder *earlier = table_get(&tree->latest_by_pid, process_key(start, start->pid));
    int64_t parent_pid = start->forked_from ? start->forked_from : start->ppid;
    struct builder *parent = table_get(&tree->latest_by_pid, process_key(start, parent_pid));
    if (start->forked_from && parent) {
        inherit(builder, parent);
    } else if (earlier && could_have_become(model, earlier->process, start)) {
        earlier->process->exit_status.kind = EXIT_BY_EXEC;
        earlier->process->successor = process;
        process->parent = earlier->process;
    } else if (parent) {
        process->parent = parent->process;
    }
    table_set(&tree->latest_by_pid, process_key(start, start->pid), builder);
    table_set(&tree->by_number, format("%ld", start->process), builder);
    list_add(&model->processes, process);
    return builder;
}

static struct process *process_numbered(const struct family_tree *tree, int64_t number)
{
    const struct builder *builder = table_get_number(&tree->by_number, number);
    return builder ? builder->process : NULL;
}

static void add_process_facts(struct model *model, const struct family_tree *tree)
{
    EACH (const struct python, python, model->trace->pythons) {
        struct process *process = process_numbered(tree, python->process);
        if (process)
            process->python = python;
    }
    EACH (const struct live, live, model->trace->lives) {
        struct process *process = process_numbered(tree, live->process);
        if (process)
            process->live = live;
    }
    EACH (const struct process_state, state, model->trace->process_states) {
        struct process *process = process_numbered(tree, state->process);
        model->events_lost |= state->events_lost;
        if (process)
            process->elsewhere = state->elsewhere;
        if (process && state->running && process->exit_status.kind == EXIT_UNSEEN)
            process->exit_status.kind = EXIT_STILL_RUNNING;
    }
}

static struct disk disk_of(const struct trace *trace)
{
    struct disk disk = {.host = &trace->host};
    EACH (const struct directory, dir, trace->dirs)
        table_set(&disk.dirs, dir->path, dir);
    EACH (const struct file, file, trace->files)
        table_set(&disk.files, file->path, file);
    EACH (const struct cache_entry, entry, trace->cache_entries)
        if (!table_get(&disk.cache, entry->name))
            table_set(&disk.cache, entry->name, entry->path);
    EACH (const struct missing_symbol, gap, trace->gaps)
        table_set(&disk.gaps, missing_symbol_key(gap->dependent, gap->library), gap);
    return disk;
}

/* The rules hold each failure against the others, which must not take for ever. */
static void bound_failures(struct process *process)
{
    enum { JUDGED_AT_EACH_END = 256 };
    struct list failures = {0};
    EACH (struct call, call, process->calls)
        if (call->status.code && !status_is_routine(call->function, call->status))
            list_add(&failures, call);
    for (size_t i = JUDGED_AT_EACH_END; i + JUDGED_AT_EACH_END < failures.count; i++)
        ((struct call *)failures.items[i])->is_over_limit = true;
}

const struct model *model_build(const struct trace *trace)
{
    struct model *model = NEW(struct model, .trace = trace, .disk = disk_of(trace));
    struct family_tree tree = {0};
    int64_t order = 0;
    EACH (const struct event, event, trace->events) {
        struct builder *builder = event->type == EVENT_START
                                      ? add_process(model, &tree, event)
                                      : table_get_number(&tree.by_number, event->process);
        if (builder)
            builder_add(model, builder, event, (struct event_time){++order, event->time});
    }
    add_process_facts(model, &tree);
    EACH (struct process, process, model->processes) {
        model_index_objects(process);
        model_find_true_callers(process);
        model_settle_loads(model, process);
        bound_failures(process);
        model->events_lost |= process->events_lost;
        model->has_cuda = model->has_cuda || has_cuda_mapped(process);
    }
    EACH (struct process, process, model->processes)
        model_follow_unseen_execs(model, process);
    model_settle_exit_statuses(model);
    if (trace->check)
        model_add_check(model);
    else if (trace->snapshot)
        model_add_snapshot(model);
    else
        model_find_command(model);
    EACH (struct process, process, model->processes)
        model_mark_open_counts(process);
    model_find_kinds(model);
    return model;
}
