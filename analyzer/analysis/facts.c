/* Questions about a process that several rules ask. */
#include "analysis/facts.h"

#include "base/arena.h"
#include "base/text.h"

/* Python first prints a traceback, and takes its frameworks apart. */
enum { SOON_MICROSECONDS = 10 * 1000 * 1000 };

bool is_open(const struct need *need)
{
    return need->harm != HARM_NONE && !need->is_explained;
}

const struct need *need_for_name(const struct need *need, const char *name,
                                 const struct asker *asker)
{
    return NEW(struct need, .attempts = need->attempts, .load = need->load, .wanted = name,
               .asker = asker);
}

bool was_ended_by_the_loader(const struct process *process)
{
    if (process->ending.kind != ENDING_EXIT || process->ending.number != STATUS_OF_FAILED_LOADER)
        return false;
    EACH (const struct step, step, process->steps)
        if (equal(step->event->type, "exit"))
            return false;
    return process->steps.count;
}

const struct step *last_failed_lookup(const struct inquiry *inquiry)
{
    const struct step *last = NULL;
    EACH (const struct step, step, inquiry->process->steps)
        if (is_one_of(step->event->type, "dlsym dlopen call"))
            last = step;
    return last && equal(last->event->type, "dlsym") && ending_is_failure(inquiry->process->ending)
               ? last
               : NULL;
}

struct moment last_moment(const struct inquiry *inquiry)
{
    const struct step *last = list_last(&inquiry->process->steps);
    return (struct moment){INT64_MAX, last ? last->event->time : 0};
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
    return call->status.code && !call->is_forwarded && !call->is_unjudged && !is_probe(call) &&
           !status_is_routine(call->function, call->status);
}

bool gave_up(const struct process *process)
{
    struct ending ending = process->ending;
    return ending_is_crash(ending) || (ending.kind == ENDING_EXIT && ending.number);
}

bool ended_soon_after(const struct process *process, struct moment moment)
{
    const struct step *last = list_last(&process->steps);
    int64_t end = last ? last->event->time : moment.time;
    end = process->ending.time > end ? process->ending.time : end;
    return microseconds_between(moment.time, end) <= SOON_MICROSECONDS;
}

static bool was_overcome(const struct inquiry *inquiry, const struct call *failure)
{
    bool is_for_a_handle = failure->watched && failure->watched->role == ROLE_CREATE;
    if ((status_is_survivable(failure->status) ||
         (status_means_no_memory(failure->status) && !is_for_a_handle)) &&
        !gave_up(inquiry->process))
        return true;
    EACH (const struct call, call, inquiry->process->calls)
        if (!call->status.code && call->moment.order > failure->moment.order &&
            equal(call->function, failure->function))
            return true;
    return false;
}

bool is_open_failure(const struct inquiry *inquiry, const struct call *call)
{
    return is_programs_failure(call) && !list_has(inquiry->explained_calls, call) &&
           !was_overcome(inquiry, call);
}

/* A call is recorded as it returns, so what happened inside it comes just before it. */
const struct call *failure_inside(const struct inquiry *inquiry, const struct call *call)
{
    const struct call *inner = NULL;
    const struct family *family = call->library ? family_of(call->library->name) : NULL;
    /* A bad argument is refused before anything is tried. */
    if (contains(status_name(call->status), "BAD_PARAM") ||
        contains(status_name(call->status), "INVALID_VALUE"))
        return NULL;
    EACH (const struct call, earlier, inquiry->process->calls) {
        if (earlier == call)
            break;
        if (earlier->thread != call->thread || earlier->is_forwarded)
            continue;
        if (!family || !earlier->caller || family_of(earlier->caller->name) != family)
            inner = NULL;
        else if (earlier->status.code && !status_is_routine(earlier->function, earlier->status) &&
                 microseconds_between(earlier->moment.time, call->moment.time) <
                     AT_ONCE_MICROSECONDS)
            inner = earlier;
    }
    return inner;
}

const struct load *last_attempt(const struct need *need)
{
    return list_last(&need->attempts);
}

struct moment moment_of_need(const struct need *need)
{
    return need->symptom ? need->symptom->moment : last_attempt(need)->moment;
}

struct list loaded_kin_of(const struct inquiry *inquiry, const struct file *file)
{
    const struct family *family = family_of(file->path);
    struct list kin = {0};
    EACH (const struct object, object, inquiry->process->objects)
        if (is_same_file(object->asker.file, file) ||
            (family && family_of(object->name) == family &&
             library_major(object->name) == library_major(soname_of(file))))
            list_add(&kin, object);
    return kin;
}

bool is_usable_copy(const struct file *file)
{
    const char *folder = path_name(path_folder(or_else(file->real, file->path)));
    if (file->problem || equal(folder, "stubs"))
        return false;
    return !is_in_family(file->path, FAMILY_DRIVER) || kind_of_driver(file) == DRIVER_REAL ||
           kind_of_driver(file) == DRIVER_WSL;
}

const char *who_sets(const struct process *process, const char *variable)
{
    for (int depth = 0; process->parent && depth < MOST_ANCESTORS;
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

bool is_go_between(const struct file *file)
{
    const char *name = path_name(file->path);
    return file->wraps_dlopen || starts_with(name, "_ctypes") ||
           starts_with(name, "_cffi_backend") || starts_with(name, "python") ||
           starts_with(name, "libpython");
}
