/* Decides how each dlopen came out. The shim never sees dlopen return, and the loader's error
 * can be gone before it looks: a constructor's is erased when the outer dlopen succeeds, and a
 * thread's dies with it. So the lack of an error proves nothing until a library answers. */
#include "model/model.h"

#include <dlfcn.h>

#include "base/arena.h"
#include "base/text.h"

/* Every name that an object would answer to, and the objects that do. */
static struct table index_by_name(const struct process *process)
{
    struct table index = {0};
    EACH (const struct object, object, process->objects) {
        const char *names[] = {object->name, object->path, path_basename(object->path),
                               identity_of_file(object->requester.file)};
        for (size_t n = 0; n < COUNT_OF(names); n++) {
            struct list *objects = table_get(&index, names[n]);
            if (!objects)
                table_set(&index, names[n], objects = NEW(struct list, 0));
            if (list_last(objects) != object)
                list_add(objects, object);
        }
    }
    return index;
}

/* A library that is there already answers only to its soname, whatever its file is called. */
static struct object *answering(const struct table *index, const char *name,
                                const struct load *load)
{
    const struct list *objects = table_get(index, name);
    struct object *namesake = NULL;
    for (size_t i = 0; objects && i < objects->count; i++) {
        struct object *object = objects->items[i];
        if (!was_still_mapped(object, load->when.order))
            continue;
        if (object->mapped.order > load->when.order || contains(name, "/") ||
            equal(object->requester.file->soname, name))
            return object;
        namesake = namesake ? namesake : object;
    }
    return namesake;
}

static struct object *find_answer(const struct process *process, const struct search *search,
                                  const struct table *index, const struct load *load)
{
    EACH (const struct alias, alias, process->aliases)
        if (alias->order < load->when.order && equal(alias->name, load->name) &&
            was_still_mapped(alias->object, load->when.order))
            return (struct object *)alias->object;
    struct object *object = answering(index, load->name, load);
    if (object)
        return object;
    /* Another name for a file that is loaded already maps nothing new. */
    const struct requester *requester = requester_of(load);
    const struct file *file = search_find(search, requester, load->name).file;
    if (file)
        object = answering(index, identity_of_file(file), load);
    /* A relative path, or one with $ORIGIN, may have meant another directory at the time. */
    if (!object && contains(load->name, "/") && *load->name != '/')
        object = answering(index, path_basename(load->name), load);
    return object;
}

void model_settle_loads(const struct model *model, struct process *process)
{
    if (!process->loads.count)
        return;
    struct search search = search_of(model, process);
    model_find_aliases(model, process);
    struct table index = index_by_name(process);
    struct table next_attempts = {0};
    for (size_t i = process->loads.count; i-- > 0;) {
        struct load *load = process->loads.items[i];
        const char *thread = format("%ld", load->thread);
        const struct load *next = table_get(&next_attempts, thread);
        table_set(&next_attempts, thread, load);
        /* The shim has noticed any library by the time its thread tries another. */
        struct object *object = load->error ? NULL : find_answer(process, &search, &index, load);
        if (object && next && object->mapped.order >= next->when.order)
            object = NULL;
        load->object = object;
        if (object && object->mapped.order > load->when.order && !(load->flags & RTLD_NOLOAD)) {
            object->load = load;
            object->asked_as = load->name;
            object->requester.needed_by = NULL;
        }
        if (load->object && !load->is_other_namespace)
            load->outcome = LOAD_SUCCEEDED;
        else if (load->flags & RTLD_NOLOAD)
            load->outcome = LOAD_NOT_LOADED;
        else if (!load->error &&
                 (load->is_other_namespace || process->events_lost || model->events_lost))
            load->outcome = LOAD_UNKNOWN;
        else
            load->outcome = LOAD_FAILED;
    }
}
