/* Questions about a process that several rules ask. */
#include "analysis/facts.h"

#include "base/arena.h"
#include "base/text.h"

/* Python first prints a traceback, and takes its frameworks apart. */
enum { SOON_MICROSECONDS = 10 * 1000 * 1000 };

bool is_unexplained(const struct failed_load *failed)
{
    return failed->impact != IMPACT_NONE && !failed->is_explained;
}

const struct failed_load *failed_load_for_name(const struct failed_load *failed, const char *name,
                                               const struct requester *requester)
{
    return NEW(struct failed_load, .attempts = failed->attempts, .load = failed->load,
               .wanted = name, .requester = requester);
}

bool was_ended_by_the_loader(const struct process *process)
{
    if (process->exit_status.kind != EXIT_WITH_CODE ||
        process->exit_status.number != STATUS_OF_FAILED_LOADER)
        return false;
    EACH (const struct step, step, process->steps)
        if (step->event->type == EVENT_EXIT)
            return false;
    return process->steps.count;
}

const struct step *last_failed_lookup(const struct facts *facts)
{
    const struct step *last = NULL;
    EACH (const struct step, step, facts->process->steps)
        if (step->event->type == EVENT_DLSYM || step->event->type == EVENT_DLOPEN ||
            step->event->type == EVENT_CALL)
            last = step;
    return last && last->event->type == EVENT_DLSYM &&
                   exit_status_is_failure(facts->process->exit_status)
               ? last
               : NULL;
}

struct event_time time_of_last_event(const struct facts *facts)
{
    const struct step *last = list_last(&facts->process->steps);
    return (struct event_time){INT64_MAX, last ? last->event->time : 0};
}

bool is_probe(const struct call *call)
{
    const struct family *caller = call->caller ? family_of(call->caller->name) : NULL;
    /* Whatever the driver refuses the runtime, say, comes back as the runtime's own status. */
    bool is_private = call->watched && call->watched->api == API_DRIVER &&
                      !role_is_a_milestone(call->watched->role);
    return caller && (caller->probes_driver || is_private);
}

bool is_programs_failure(const struct call *call)
{
    return call->status.code && !call->is_forwarded && !call->is_over_limit && !is_probe(call) &&
           !status_is_routine(call->function, call->status);
}

bool exited_with_failure(const struct process *process)
{
    struct exit_status exit_status = process->exit_status;
    return exit_status_is_crash(exit_status) ||
           (exit_status.kind == EXIT_WITH_CODE && exit_status.number);
}

bool ended_soon_after(const struct process *process, struct event_time when)
{
    const struct step *last = list_last(&process->steps);
    int64_t end = last ? last->event->time : when.time;
    end = process->exit_status.time > end ? process->exit_status.time : end;
    return microseconds_between(when.time, end) <= SOON_MICROSECONDS;
}

static bool was_overcome(const struct facts *facts, const struct call *failure)
{
    bool is_for_a_handle = failure->watched && failure->watched->role == ROLE_CREATE;
    if ((status_is_survivable(failure->status) ||
         (status_means_no_memory(failure->status) && !is_for_a_handle)) &&
        !exited_with_failure(facts->process))
        return true;
    EACH (const struct call, call, facts->process->calls)
        if (!call->status.code && call->when.order > failure->when.order &&
            equal(call->function, failure->function))
            return true;
    return false;
}

bool is_unexplained_call(const struct facts *facts, const struct call *call)
{
    return is_programs_failure(call) && !list_has(facts->explained_calls, call) &&
           !was_overcome(facts, call);
}

/* A call is recorded as it returns, so what happened inside it comes just before it. */
const struct call *failure_inside(const struct facts *facts, const struct call *call)
{
    const struct call *inner = NULL;
    const struct family *family = call->library ? family_of(call->library->name) : NULL;
    /* A bad argument is refused before anything is tried. */
    if (contains(status_name(call->status), "BAD_PARAM") ||
        contains(status_name(call->status), "INVALID_VALUE"))
        return NULL;
    EACH (const struct call, earlier, facts->process->calls) {
        if (earlier == call)
            break;
        if (earlier->thread != call->thread || earlier->is_forwarded)
            continue;
        if (!family || !earlier->caller || family_of(earlier->caller->name) != family)
            inner = NULL;
        else if (earlier->status.code && !status_is_routine(earlier->function, earlier->status) &&
                 microseconds_between(earlier->when.time, call->when.time) <
                     IMMEDIATE_FAILURE_MICROSECONDS)
            inner = earlier;
    }
    return inner;
}

const struct load *last_attempt(const struct failed_load *failed)
{
    return list_last(&failed->attempts);
}

struct event_time time_of_failed_load(const struct failed_load *failed)
{
    return failed->symptom ? failed->symptom->when : last_attempt(failed)->when;
}

struct list loaded_parts_of(const struct facts *facts, const struct file *file)
{
    const struct family *family = family_of(file->path);
    struct list same_family = {0};
    EACH (const struct object, object, facts->process->objects)
        if (is_same_file(object->requester.file, file) ||
            (family && family_of(object->name) == family &&
             library_major(object->name) == library_major(soname_of(file))))
            list_add(&same_family, object);
    return same_family;
}

bool is_usable_copy(const struct file *file)
{
    const char *dir = path_basename(path_dirname(or_else(file->real, file->path)));
    if (file->problem || equal(dir, "stubs"))
        return false;
    return !is_in_family(file->path, FAMILY_DRIVER) || kind_of_driver(file) == DRIVER_REAL ||
           kind_of_driver(file) == DRIVER_WSL;
}

const char *who_sets(const struct process *process, const char *variable)
{
    for (int depth = 0; process->parent && depth < MAX_ANCESTORS;
         process = process->parent, depth++) {
        struct list words = process->parent->argv;
        if (equal(variable_in(process->env, variable), variable_in(process->parent->env, variable)))
            continue;
        /* Enough to name the script, as in "bash train.sh". */
        words.count = words.count > 2 ? 2 : words.count;
        return words.count ? join(words, " ") : process_name(process->parent);
    }
    return NULL;
}

bool is_dlopen_proxy(const struct file *file)
{
    const char *name = path_basename(file->path);
    return file->wraps_dlopen || starts_with(name, "_ctypes") ||
           starts_with(name, "_cffi_backend") || starts_with(name, "python") ||
           starts_with(name, "libpython");
}
