#include "model/programs.h"

#include "base/arena.h"
#include "base/text.h"
#include "loader/disk.h"
#include "loader/replay.h"
#include "model/exit_status.h"
#include "model/loads.h"
#include "model/objects.h"
#include "model/reaping.h"
#include "trace/records.h"

const char *process_name(const struct process *process)
{
    return path_basename(or_else(list_at(&process->argv, 0), process->program));
}

bool cannot_start(const struct model *model, const struct process *process)
{
    struct search search = search_of(model, process);
    struct replay replay = replay_start(&search, &(struct loaded){0}, process->program);
    bool may_lack_a_symbol = process->exit_status.kind == EXIT_WITH_CODE &&
                             process->exit_status.number == STATUS_OF_FAILED_LOADER;
    EACH (const struct link_mismatch, mismatch, replay.link_mismatches)
        if (!mismatch->missing->symbol || may_lack_a_symbol)
            return true;
    EACH (const struct symbol, symbol, model->trace->symbols)
        EACH (const struct requester, requester, replay.mapped)
            if (may_lack_a_symbol && equal(symbol->dependent, requester->file->real))
                return true;
    return !replay.library;
}

/* Adds a simulated process for a program that the loader rejected before the shim could run.
 * Returns NULL if a replay does not confirm such a failure. */
static struct process *add_unstarted_process(struct model *model, struct process simulated)
{
    const struct file *file = simulated.program ? disk_file(&model->disk, simulated.program) : NULL;
    if (!file || !list_has_text(file->needed, "libc.so.6") ||
        !exit_status_is_failure(simulated.exit_status))
        return NULL;
    if (!cannot_start(model, &simulated))
        return NULL;
    struct process *process = arena_copy(&simulated, sizeof simulated);
    list_add(&process->loads, NEW(struct load, .name = process->program, .count = 1,
                                  .outcome = LOAD_FAILED, .is_start_up = true));
    list_add(&model->processes, process);
    return process;
}

/* If no parent reaped the program, assume that the loader failed. add_unstarted_process checks that
 * by a replay. */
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
        /* It was given the shim, and was killed before it could write an event. */
        bool was_killed_early = exec->program && exit_status.kind == EXIT_BY_SIGNAL &&
                                !exit_status_is_crash(exit_status);
        if (was_killed_early)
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
    /* The given pid may be only a launcher or shell around the process that failed. */
    bool is_a_wrapper = !model->command || !has_cuda_mapped(model->command);
    EACH (struct process, process, model->processes) {
        bool may_have_failed =
            is_a_wrapper && process->live && process->live->has_events && has_cuda_mapped(process);
        if (!snapshot->failed || (process != model->command && !may_have_failed))
            continue;
        /* The rules ask whether a process failed, and how soon after an event. So present the
         * reported error as an exit with status 1. */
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
        /* An exit or abort event has its own time, which can be long before the process is gone. */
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
