#include "render/summary.h"

#include "base/arena.h"
#include "base/text.h"
#include "events.h"

const char *const SEVERITY_NAMES[] = {"cause", "warning", "note"};
const char *const VERDICT_NAMES[] = {"clean", "fault", "unknown"};
const char *const EFFECT_NAMES[] = {"crash", "error", "fallback", "none"};
const char *const DRIVER_KIND_NAMES[] = {"real", "stub", "compat", "wsl"};

struct list command_of(const struct model *model)
{
    if (model->trace->check)
        return split("cudawhy check", " ");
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
            const char *path = object->requester.file->path;
            if (!object->is_program && !equal(object->name, SHIM_NAME) && !table_get(&seen, path))
                list_add(&libraries,
                         NEW(struct library, object, provenance_of(model, process, object)));
            table_set(&seen, path, object);
        }
    }
    return libraries;
}

const char *describe_provenance(const struct provenance *provenance)
{
    struct list parts = {0};
    const char *way = describe_winning(provenance);
    if (provenance->requester)
        list_add(&parts, format("for %s", path_basename(provenance->requester->file->path)));
    list_add(&parts, way ? format("by %s", way) : NULL);
    return parts.count ? join(parts, ", ") : NULL;
}

const struct process *driver_user_of(const struct model *model)
{
    EACH (const struct process, process, model->processes)
        if (loaded_driver(process))
            return process;
    return NULL;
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
                total->may_be_more |= call->may_be_more;
                continue;
            }
            total = arena_copy(call, sizeof *call);
            table_set(&by_result, key, total);
            list_add(&totals, total);
        }
    }
    return totals;
}

const char *describe_stack(const struct step *step)
{
    if (step->call)
        return format("%s returned %s", step->call->function, describe_status(step->call->status));
    return step->event->error ? format("dlopen failed: %s", step->event->error)
                              : step->event->type_name;
}

const char *describe_frame(const struct frame *frame, size_t depth)
{
    const char *place = frame->object ? format("%s+0x%lx", path_basename(frame->object->path),
                                               (unsigned long)frame->offset)
                                      : "code in no file";
    return format("#%-2zu %s%s%s", depth, or_else(frame->function, ""), frame->function ? "  " : "",
                  place);
}

/* One place that tries several names for a library is one failure. */
static const char *stack_key(const struct step *step)
{
    struct list parts = {0};
    list_add(&parts, step->call ? describe_stack(step) : step->event->type_name);
    EACH (const struct frame, frame, *step->frames)
        list_add(&parts, describe_frame(frame, 0));
    return join(parts, "\n");
}

struct list stacks_of(const struct model *model)
{
    struct list steps = {0};
    struct table seen = {0};
    EACH (const struct process, process, model->processes) {
        EACH (const struct step, step, process->steps) {
            const struct call *call = step->call;
            if (!step->frames ||
                (call && (call->is_forwarded || status_is_routine(call->function, call->status))))
                continue;
            const char *key = stack_key(step);
            if (!table_get(&seen, key))
                list_add(&steps, step);
            table_set(&seen, key, step);
        }
    }
    return steps;
}
