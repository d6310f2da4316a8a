#include "render/summary.h"

#include "base/arena.h"
#include "base/text.h"
#include "events.h"
#include "model/calls.h"
#include "model/objects.h"
#include "model/programs.h"
#include "model/provenance.h"
#include "nvidia/statuses.h"

const char *const SEVERITY_NAMES[] = {"cause", "warning", "note"};
const char *const VERDICT_NAMES[] = {"clean", "fault", "unknown"};
const char *const EFFECT_NAMES[] = {"crash", "error", "fallback", "none"};
const char *const DRIVER_KIND_NAMES[] = {"real", "stub", "compat", "wsl"};

LIST(const char) command_of(const struct model *model)
{
    if (model->trace->check)
        return split("cudawhy check", " ");
    if (model->trace->run)
        return model->trace->run->argv;
    return model->command ? model->command->argv : EMPTY_LIST;
}

LIST(const struct library) libraries_of(const struct model *model)
{
    LIST(const struct library) libraries = {0};
    TABLE(const void) seen = {0};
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
    LIST(const char) parts = {0};
    const char *found_by = describe_winning(provenance);
    if (provenance->requester)
        list_add(&parts, format("for %s", path_basename(provenance->requester->file->path)));
    list_add(&parts, found_by ? format("by %s", found_by) : NULL);
    return parts.count ? join(parts, ", ") : NULL;
}

const struct process *driver_user_of(const struct model *model)
{
    EACH (const struct process, process, model->processes)
        if (loaded_driver(process))
            return process;
    return NULL;
}

LIST(const struct call) calls_of(const struct model *model)
{
    LIST(struct call) totals = {0};
    TABLE(struct call) by_result = {0};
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
    const char *location = frame->object ? format("%s+0x%lx", path_basename(frame->object->path),
                                                  (unsigned long)frame->offset)
                                         : "code outside any file";
    return format("#%-2zu %s%s%s", depth, or_else(frame->function, ""), frame->function ? "  " : "",
                  location);
}

/* Omits a dlopen's error, so that one call site that tries several names is shown once. */
static const char *stack_key(const struct step *step)
{
    LIST(const char) parts = {0};
    list_add(&parts, step->call ? describe_stack(step) : step->event->type_name);
    EACH (const struct frame, frame, *step->frames)
        list_add(&parts, describe_frame(frame, 0));
    return join(parts, "\n");
}

LIST(const struct step) stacks_of(const struct model *model)
{
    LIST(const struct step) steps = {0};
    TABLE(const void) seen = {0};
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

const char *describe_final_error(const struct report *report)
{
    const struct final_error *error = &report->error;
    const char *quote = quote_printed(error->main);
    if (!quote || (report->verdict == VERDICT_CLEAN && !is_own_error(error)))
        return NULL;
    return error->process == report->model->command
               ? quote
               : format("%s (in %s)", quote, process_name(error->process));
}
