/* Groups the processes that loaded the same libraries, as the workers of one job do. */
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
