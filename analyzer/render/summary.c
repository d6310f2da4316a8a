#include "render/summary.h"

#include "base/arena.h"
#include "base/text.h"
#include "events.h"

const char *const SEVERITY_NAMES[] = {"cause", "warning", "note"};
const char *const EFFECT_NAMES[] = {"crash", "error", "fallback", "none"};

struct list command_of(const struct model *model)
{
    if (model->trace->run)
        return model->trace->run->argv;
    return model->command ? model->command->argv : (struct list){0};
}

struct list libraries_of(const struct model *model)
{
    struct list libraries = {0};
    struct table seen = {0};
    EACH (const struct process, process, model->processes) {
        EACH (const struct object, object, process->objects) {
            const char *path = object->asker.file->path;
            if (!object->is_program && !equal(object->name, SHIM_NAME) && !table_get(&seen, path))
                list_add(&libraries, object);
            table_set(&seen, path, object);
        }
    }
    return libraries;
}

struct list calls_of(const struct model *model)
{
    struct list totals = {0};
    struct table by_result = {0};
    EACH (const struct process, process, model->processes) {
        EACH (const struct call, call, process->calls) {
            if (call->is_forwarded)
                continue;
            const char *key = format("%s %d %ld %ld", call->function, (int)call->status.table,
                                     call->status.code, call->value.number);
            struct call *total = table_get(&by_result, key);
            if (total) {
                total->count += call->count;
                continue;
            }
            total = arena_copy(call, sizeof *call);
            table_set(&by_result, key, total);
            list_add(&totals, total);
        }
    }
    return totals;
}
