/* Questions that more than one rule or renderer asks of the model. */
#include "model/model.h"

#include <signal.h>

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/libraries.h"

struct search search_of(const struct model *model, const struct process *process)
{
    return (struct search){
        .disk = &model->disk,
        .program = disk_file(&model->disk, process->program),
        .library_path = variable_in(process->env, "LD_LIBRARY_PATH"),
        .preloads = preloads_in(variable_in(process->env, "LD_PRELOAD")),
        .cwd = process->cwd,
    };
}

const struct requester *requester_of(const struct load *load)
{
    const struct object *caller = load->wrapper ? load->wrapper : load->caller;
    return caller ? &caller->requester : NULL;
}

const char *request_key(const struct load *load)
{
    /* Many packages have a _C.so. */
    bool is_one_file = contains(load->name, "/") && !family_of(load->name);
    return format("%p %s/%s", (const void *)load->caller,
                  is_one_file ? path_dirname(load->name) : "", library_stem(load->name));
}

bool has_cuda_mapped(const struct process *process)
{
    EACH (const struct object, object, process->objects)
        if (family_of(object->name))
            return true;
    return false;
}

bool had_cuda_already(const struct process *process)
{
    EACH (const struct object, object, process->objects)
        if (object->was_loaded_before_shim && family_of(object->name))
            return true;
    return false;
}

const struct object *loaded_driver(const struct process *process)
{
    const struct object *driver = NULL;
    EACH (const struct object, object, process->objects)
        if (is_in_family(object->name, FAMILY_DRIVER))
            driver = object;
    return driver;
}

void loaded_advance(struct loaded *loaded, struct loading_cursor *cursor,
                    const struct process *process, int64_t order)
{
    if (cursor->next_unmap && cursor->next_unmap < order) {
        *loaded = (struct loaded){0};
        *cursor = (struct loading_cursor){0};
    }
    const struct object *object;
    for (; (object = list_at(&process->objects, cursor->objects)) && object->mapped.order < order;
         cursor->objects++) {
        if (!was_still_mapped(object, order))
            continue;
        if (object->unmapped && (!cursor->next_unmap || object->unmapped < cursor->next_unmap))
            cursor->next_unmap = object->unmapped;
        bool is_plain = object->asked_as && !contains(object->asked_as, "$");
        loaded_add(loaded, &object->requester, is_plain ? object->asked_as : NULL);
    }
    const struct alias *alias;
    for (; (alias = list_at(&process->aliases, cursor->aliases)) && alias->order < order;
         cursor->aliases++)
        if (was_still_mapped(alias->object, order))
            loaded_alias(loaded, &alias->object->requester, alias->name);
    const struct load *load;
    for (; (load = list_at(&process->loads, cursor->loads)) && load->when.order < order;
         cursor->loads++)
        if (load->object && load->object->mapped.order < order &&
            was_still_mapped(load->object, order))
            loaded_alias(loaded, &load->object->requester, load->name);
}

struct loaded loaded_before(const struct process *process, int64_t order)
{
    struct loaded loaded = {0};
    loaded_advance(&loaded, &(struct loading_cursor){0}, process, order);
    return loaded;
}

void model_index_objects(struct process *process)
{
    enum { MAX_WITHOUT_AN_INDEX = 500 };
    if (process->objects.count <= MAX_WITHOUT_AN_INDEX || !process->loads.count)
        return;
    process->objects_by_file = NEW(struct table, 0);
    for (size_t i = process->objects.count; i-- > 0;) {
        const struct object *object = process->objects.items[i];
        table_set(process->objects_by_file, identity_of_file(object->requester.file), object);
    }
}

const struct object *object_of_file(const struct process *process, const struct file *file)
{
    if (process->objects_by_file)
        return file ? table_get(process->objects_by_file, identity_of_file(file)) : NULL;
    EACH (const struct object, object, process->objects)
        if (is_same_file(object->requester.file, file))
            return object;
    return NULL;
}

/* The process and those it was forked from, eldest first. */
static struct list lineage_of(const struct process *process)
{
    struct list youngest_first = {0};
    struct list lineage = {0};
    for (; process && youngest_first.count <= MAX_ANCESTORS; process = process->forked_from)
        list_add(&youngest_first, process);
    for (size_t i = youngest_first.count; i-- > 0;)
        list_add(&lineage, youngest_first.items[i]);
    return lineage;
}

static bool is_before_fork(struct event_time when, const struct process *child)
{
    return !child || when.time <= child->start->started;
}

struct list loads_with_inherited(const struct process *process)
{
    struct list loads = {0};
    struct list lineage = lineage_of(process);
    for (size_t i = 0; i < lineage.count; i++)
        EACH (const struct load, load, ((struct process *)lineage.items[i])->loads)
            if (is_before_fork(load->when, list_at(&lineage, i + 1)))
                list_add(&loads, load);
    return loads;
}

struct list calls_with_inherited(const struct process *process)
{
    struct list calls = {0};
    struct list lineage = lineage_of(process);
    for (size_t i = 0; i < lineage.count; i++)
        EACH (const struct call, call, ((struct process *)lineage.items[i])->calls)
            if (is_before_fork(call->when, list_at(&lineage, i + 1)))
                list_add(&calls, call);
    return calls;
}

const char *variable_at(const struct process *process, const char *name, struct event_time when)
{
    const char *value = variable_in(process->env, name);
    struct list lineage = lineage_of(process);
    for (size_t i = 0; i < lineage.count; i++) {
        EACH (const struct step, step, ((struct process *)lineage.items[i])->steps) {
            const struct event *event = step->event;
            if (event->type == EVENT_SETENV && equal(event->name, name) &&
                event->time <= when.time && !(event->if_unset && value) &&
                is_before_fork((struct event_time){.time = event->time}, list_at(&lineage, i + 1)))
                value = event->text;
        }
    }
    return value;
}

bool exit_status_is_failure(struct exit_status exit_status)
{
    return exit_status.kind == EXIT_BY_SIGNAL ||
           (exit_status.kind == EXIT_WITH_CODE && exit_status.number != 0);
}

const char *process_name(const struct process *process)
{
    return path_basename(or_else(list_at(&process->argv, 0), process->program));
}

const char *describe_status(struct status status)
{
    return format("%s (%ld)", or_else(status_name(status), "an unnamed status"), status.code);
}

const char *describe_call(const struct call *call)
{
    const char *times =
        call->count > 1 ? format(", %s%ld times", call->may_be_more ? "at least " : "", call->count)
                        : "";
    if (call->value.is_set)
        return format("%s gave %ld", call->function, call->value.number);
    return format("%s returned %s%s", call->function, describe_status(call->status), times);
}

bool exit_status_is_crash(struct exit_status exit_status)
{
    int64_t signal = exit_status.kind == EXIT_BY_SIGNAL ? exit_status.number : 0;
    return signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
           signal == SIGFPE || signal == SIGTRAP;
}

static const char *signal_name(int64_t number)
{
    /* Not sigabbrev_np, which older glibc lacks. */
    struct list names =
        split("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM "
              "STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH "
              "IO PWR SYS",
              " ");
    const char *name = list_at(&names, (size_t)number - 1);
    return name ? format("SIG%s", name) : format("signal %ld", number);
}

const char *describe_exit_status(struct exit_status exit_status)
{
    switch (exit_status.kind) {
    case EXIT_WITH_CODE:
        return exit_status.number ? format("exited with status %ld", exit_status.number)
                                  : "exited normally";
    case EXIT_BY_SIGNAL:
        return format(exit_status_is_crash(exit_status) ? "crashed (%s)" : "was ended by %s",
                      signal_name(exit_status.number));
    case EXIT_BY_EXEC:
        return "became another program";
    case EXIT_STILL_RUNNING:
        return "is still running";
    case EXIT_UNSEEN:
        break;
    }
    return "ended without calling exit";
}
