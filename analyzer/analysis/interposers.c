#include "analysis/interposers.h"

#include "analysis/calls.h"
#include "base/text.h"
#include "loader/search.h"

static const char *entry_for(LIST(const char) preloads, const struct object *object)
{
    EACH (const char, entry, preloads)
        if (!object->load && equal(path_basename(entry), path_basename(object->path)))
            return entry;
    return NULL;
}

const char *system_preload_entry(const struct facts *facts, const struct object *object)
{
    return entry_for(facts->model->trace->host.system_preloads, object);
}

LIST(const struct call) recorded_calls(const struct process *process)
{
    LIST(const struct call) calls = {0};
    list_add_all(&calls, process->calls);
    list_add_all(&calls, process->successes);
    return calls;
}

/* A library that is mapped after libc comes too late to replace its dlsym. */
static bool replaces_dlsym(const struct facts *facts, const struct object *object)
{
    if (!object->requester.file->wraps_dlsym || object->is_program)
        return false;
    EACH (const struct object, other, facts->process->objects)
        if (other == object || equal(other->name, "libc.so.6"))
            return other == object;
    return false;
}

LIST(const struct object) cuda_interposers(const struct facts *facts)
{
    LIST(const struct object) interposers = {0};
    EACH (const struct object, object, facts->process->objects) {
        const struct file *file = object->requester.file;
        bool is_preload =
            entry_for(facts->search.preloads, object) || system_preload_entry(facts, object);
        if ((!is_preload && !file->wraps_dlsym) || family_of(object->name))
            continue;
        if (replaces_dlsym(facts, object) ||
            (is_preload && (file->cuda_exports.count || file->patches_cuda)))
            list_add(&interposers, object);
    }
    return interposers;
}

/* Every user of the driver starts by asking for its version or initialising it, and both are
 * recorded. */
static bool was_driver_never_called(const struct facts *facts)
{
    EACH (const struct call, call, facts->calls)
        if (is_driver_call(call))
            return false;
    EACH (const struct load, load, facts->process->loads)
        if (load->is_other_namespace)
            return false;
    return !facts->process->is_late && !facts->process->events_lost && !facts->model->events_lost;
}

const struct object *wrapper_hiding_driver(const struct facts *facts)
{
    LIST(const struct object) interposers =
        facts->driver && was_driver_never_called(facts) ? cuda_interposers(facts) : EMPTY_LIST;
    EACH (const struct object, interposer, interposers)
        if (interposer->requester.file->wraps_dlsym)
            return interposer;
    return NULL;
}

bool defines_functions_of(const struct object *interposer, const struct family *family)
{
    EACH (const char, name, interposer->requester.file->cuda_exports) {
        const struct watched *function = watched_find(name);
        if (function && family_of_api(function->api) == family)
            return true;
    }
    return false;
}

const struct object *real_library_for(const struct facts *facts, const struct watched *function)
{
    EACH (const struct object, object, facts->process->objects)
        if (function && family_of(object->name) == family_of_api(function->api))
            return object;
    return NULL;
}
