/* Which process is the command, and what became of programs that the shim never heard from. */
#include "model/model.h"

#include "base/arena.h"
#include "base/text.h"

bool cannot_start(const struct model *model, const struct process *process)
{
    struct search search = search_of(model, process);
    struct replay replay = replay_start(&search, &(struct loaded){0}, process->program);
    bool may_lack_a_symbol = process->exit_status.kind == EXIT_WITH_CODE &&
                             process->exit_status.number == STATUS_OF_FAILED_LOADER;
    EACH (const struct link_mismatch, misfit, replay.link_mismatches)
        if (!misfit->gap->symbol || may_lack_a_symbol)
            return true;
    EACH (const struct symbol, symbol, model->trace->symbols)
        EACH (const struct requester, requester, replay.mapped)
            if (may_lack_a_symbol && equal(symbol->dependent, requester->file->real))
                return true;
    return !replay.library;
}

/* Stands in for a program that the loader gave up on before the shim could start. */
static struct process *add_unstarted_process(struct model *model, struct process stand_in)
{
    const struct file *file = stand_in.program ? disk_file(&model->disk, stand_in.program) : NULL;
    if (!file || !list_has_text(file->needed, "libc.so.6") ||
        !exit_status_is_failure(stand_in.exit_status))
        return NULL;
    if (!cannot_start(model, &stand_in))
        return NULL;
    struct process *process = arena_copy(&stand_in, sizeof stand_in);
    list_add(&process->loads, NEW(struct load, .name = process->program, .count = 1,
                                  .outcome = LOAD_FAILED, .is_start_up = true));
    list_add(&model->processes, process);
    return process;
}

/* Where no parent told, the guess is that the loader gave up; a replay must then bear that out. */
static struct exit_status exit_status_of_unseen(const struct model *model,
                                                const struct event *start, const struct event *exec)
{
    int64_t parent = exec->pid == start->pid ? start->ppid : start->pid;
    const struct event *reaped =
        exec->pid ? model_reaping(model, start, parent, exec->pid, exec_began(exec)) : NULL;
    return reaped ? exit_status_of_reaping(reaped)
                  : (struct exit_status){.kind = EXIT_WITH_CODE, .number = STATUS_OF_FAILED_LOADER};
}

void model_follow_unseen_execs(struct model *model, struct process *process)
{
    EACH (const struct step, step, process->steps) {
        const struct event *exec = step->event;
        if (!exec->unseen || !exec->path || step->exec_failure)
            continue;
        struct exit_status exit_status = exit_status_of_unseen(model, process->start, exec);
        /* It had the shim, and was stopped before it could do anything. */
        bool was_called_off = exec->program && exit_status.kind == EXIT_BY_SIGNAL &&
                              !exit_status_is_crash(exit_status);
        if (was_called_off)
            continue;
        const struct process *unstarted = add_unstarted_process(
            model, (struct process){
                       .start = NEW(struct event, .pid = exec->pid, .host = process->start->host),
                       .parent = process,
                       .rank = process->rank,
                       .ranks = process->ranks,
                       .program = exec->program,
                       .cwd = exec->cwd,
                       .env = exec->env,
                       .elsewhere = process->elsewhere,
                       .exit_status = exit_status});
        if (!unstarted)
            list_add(&model->unseen_execs, exec);
        if (exec->pid == process->start->pid && process->exit_status.kind != EXIT_WITH_CODE) {
            process->exit_status.kind = EXIT_BY_EXEC;
            process->successor = unstarted;
        }
    }
}

void model_add_snapshot(struct model *model)
{
    const struct snapshot *snapshot = model->trace->snapshot;
    model->exit_status.kind = EXIT_STILL_RUNNING;
    EACH (const struct process, process, model->processes)
        if (process->live && process->live->pid == snapshot->pid)
            model->command = process;
    /* What was asked for may be only a launcher or a shell around the one that failed. */
    bool is_a_wrapper = !model->command || !has_cuda_mapped(model->command);
    EACH (struct process, process, model->processes) {
        bool may_be_it =
            is_a_wrapper && process->live && process->live->has_events && has_cuda_mapped(process);
        if (!snapshot->failed || (process != model->command && !may_be_it))
            continue;
        /* The rules ask whether it gave up, and how soon. To them, an error is as good as an end.
         */
        process->exit_status = (struct exit_status){.kind = EXIT_WITH_CODE, .number = 1};
        list_add(&process->steps, NEW(struct step, .event = NEW(struct event, .type_name = "error",
                                                                .time = snapshot->time)));
    }
}

void model_find_command(struct model *model)
{
    const struct run *run = model->trace->run;
    const struct process *first = NULL;
    EACH (const struct process, process, model->processes)
        if (!process->parent && (!run || (!first && process->start->pid == run->pid)))
            first = process;
    while (first && first->successor)
        first = first->successor;
    struct process *command = (struct process *)first;
    if (command)
        model->exit_status = command->exit_status;
    if (run) {
        model->exit_status.kind = run->signal ? EXIT_BY_SIGNAL : EXIT_WITH_CODE;
        model->exit_status.number = run->signal ? run->signal : run->status;
        /* An exit has a time of its own, and what follows it may take long. */
        model->exit_status.time = run->signal && !model->exit_status.called_abort ? run->ended : 0;
    }
    if (run && !command && !run->untraced)
        command = add_unstarted_process(
            model, (struct process){.start = NEW(struct event, .pid = run->pid, .host = run->host),
                                    .rank = run->rank,
                                    .ranks = run->ranks,
                                    .program = run->program,
                                    .cwd = run->cwd,
                                    .argv = run->argv,
                                    .env = run->env,
                                    .exit_status = model->exit_status});
    if (command && command->exit_status.kind != EXIT_BY_EXEC)
        command->exit_status = model->exit_status;
    model->command = command;
}
