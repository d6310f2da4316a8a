/* Tells processes that did the same, as the ranks and workers of one job do, from those that did
 * not. Whatever a rule looks at must go in here. */
#include "model/model.h"

#include "base/arena.h"
#include "base/text.h"

static void add_number(uint64_t *hash, int64_t number)
{
    *hash = (*hash ^ (uint64_t)number) * 0x100000001b3U;
}

static void add_text(uint64_t *hash, const char *text)
{
    for (; text && *text; text++)
        add_number(hash, *text);
    add_number(hash, 0);
}

static void add_loads(uint64_t *hash, const struct process *process)
{
    struct list loads = loads_with_inherited(process);
    add_text(hash, process->program);
    add_text(hash, process->cwd);
    add_number(hash, (int64_t)process->loads.count);
    EACH (const struct object, object, process->objects)
        add_text(hash, object->path);
    EACH (const struct load, load, loads) {
        add_text(hash, load->name);
        add_text(hash, load->error);
    }
}

const char *loading_key(const struct process *process)
{
    uint64_t hash = 0xcbf29ce484222325U;
    add_loads(&hash, process);
    return format("%lx", hash);
}

void model_find_kinds(struct model *model)
{
    struct table seen = {0};
    EACH (const struct process, process, model->processes) {
        if (process->forked_from && !process->loads.count)
            continue;
        const void *mark = arena_mark();
        struct kind_of_process kind = {process, loading_key(process),
                                       variable_in(process->env, "LD_LIBRARY_PATH")};
        const char *key =
            format("%s %d%s", kind.loading_key, !kind.library_path, or_else(kind.library_path, ""));
        if (table_get(&seen, key)) {
            arena_release(mark);
            continue;
        }
        table_set(&seen, key, process);
        list_add(&model->kinds, arena_copy(&kind, sizeof kind));
    }
}

static void add_environment(uint64_t *hash, const struct process *process, bool lacked_a_device)
{
    EACH (const char, entry, process->env)
        if (lacked_a_device || !starts_with(entry, "CUDA_VISIBLE_DEVICES="))
            add_text(hash, entry);
}

const char *conduct_key(const struct process *process)
{
    uint64_t hash = 0xcbf29ce484222325U;
    struct list calls = calls_with_inherited(process);
    bool lacked_a_device = false;
    add_loads(&hash, process);
    EACH (const struct call, call, calls) {
        add_text(&hash, call->function);
        add_number(&hash, call->status.code);
        add_number(&hash, call->value.number);
        add_text(&hash, call->message);
        lacked_a_device |= call->status.code && call->watched && call->watched->api == API_DRIVER &&
                           call->watched->role == ROLE_INIT;
        lacked_a_device |= call->status.code == CUDA_NO_DEVICE;
    }
    EACH (const struct step, step, process->steps) {
        if (step->place) {
            add_text(&hash, step->place->path);
            add_number(&hash, step->place->line);
        }
        if ((step->event->type == EVENT_SETENV || step->event->type == EVENT_DLSYM ||
             step->event->type == EVENT_EXIT || step->event->type == EVENT_ABORT ||
             step->event->type == EVENT_EXEC || step->event->type == EVENT_DEVICE)) {
            add_number(&hash, step->event->value.number);
            add_text(&hash, step->event->type);
            add_text(&hash, or_else(step->event->text, step->event->error));
        }
    }
    /* A parent's variables, name and end say who set what, and what came of a worker's failure. */
    const struct process *link = process;
    for (int depth = 0; link && depth <= MAX_ANCESTORS; link = link->parent, depth++) {
        add_environment(&hash, link, lacked_a_device);
        add_text(&hash, process_name(link));
        add_text(&hash, link == process ? NULL : list_at(&link->argv, 1));
        add_number(&hash, link->exit_status.kind);
        add_number(&hash, link->exit_status.number);
        add_number(&hash, link->is_late && holds_a_gpu(link));
    }
    add_text(&hash, process->python ? process->python->interpreter : NULL);
    if (process->live) {
        add_text(&hash, join(process->live->replaced, ""));
        add_number(&hash, process->live->devices.count ? 0 : process->rank);
        add_number(&hash, (int64_t)process->live->devices.count + 1);
    }
    add_number(&hash, process->elsewhere);
    add_number(&hash, had_cuda_already(process));
    add_number(&hash, (int64_t)process->calls.count);
    return format("%lx", hash);
}
