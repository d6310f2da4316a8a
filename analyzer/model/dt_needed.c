/* Which library's DT_NEEDED entry each file was loaded for, and which names it came to answer to.
 */
#include "model/model.h"

#include "base/arena.h"
#include "base/text.h"

/* Only so many of the latest libraries are asked, lest time grow with the square of them all. */
enum { MAX_DEPENDENTS = 1000 };

static bool is_answered(const struct process *process, const char *name)
{
    EACH (const struct object, object, process->objects)
        if (!object->unmapped &&
            (equal(object->requester.file->soname, name) || equal(object->asked_as, name)))
            return true;
    return false;
}

/* Otherwise the name alone tells, which spares each of thousands of processes a search. */
static bool is_name_ambiguous(const struct process *process, const struct object *object)
{
    EACH (const struct object, other, process->objects) {
        if (!other->unmapped && equal(path_basename(other->path), path_basename(object->path)))
            return true;
        EACH (const char, needed, other->requester.file->needed)
            if (contains(needed, "/"))
                return true;
    }
    return false;
}

static bool leads_to(const struct model *model, const struct process *process,
                     const struct object *dependent, const char *needed,
                     const struct object *object)
{
    /* The cache goes by sonames, whatever the files are called. */
    if (!equal(path_basename(needed), path_basename(object->path)) &&
        !(equal(needed, object->name) &&
          equal(table_get(&model->disk.cache, needed), object->path)))
        return false;
    if (!contains(needed, "/") && is_answered(process, needed))
        return false;
    if (!contains(needed, "/") && !is_name_ambiguous(process, object))
        return true;
    /* A search that comes to a file which is loaded already loads no other. */
    struct search search = search_of(model, process);
    const struct file *found = search_find(&search, &dependent->requester, needed).file;
    return found == object->requester.file ||
           (!contains(needed, "/") && !object_of_file(process, found));
}

/* The loader goes through its list in order, so the first that needs it had it loaded. Those from
 * before the latest dlopen had all that they need, unless that dlopen was another thread's. */
void model_find_dependent(const struct model *model, const struct process *whole,
                          struct object *object)
{
    struct process recent = *whole;
    const struct process *process = &recent;
    if (recent.objects.count > MAX_DEPENDENTS) {
        recent.objects.items += recent.objects.count - MAX_DEPENDENTS;
        recent.objects.count = MAX_DEPENDENTS;
    }
    const struct load *latest = list_last(&process->loads);
    const struct object *previous = list_last(&process->objects);
    if (latest && (!previous || previous->mapped.order < latest->when.order) &&
        equal(path_basename(latest->name), path_basename(object->path))) {
        object->asked_as = latest->name;
        return;
    }
    EACH (const struct object, other, process->objects) {
        bool is_fresh = !latest || other->mapped.order > latest->when.order;
        if (other->unmapped || (object->asked_as && !is_fresh))
            continue;
        EACH (const char, needed, other->requester.file->needed) {
            if (!leads_to(model, process, other, needed, object))
                continue;
            object->requester.needed_by = &other->requester;
            object->asked_as = needed;
            if (is_fresh)
                return;
            break;
        }
    }
}

/* A search that ends at a file which is loaded already maps nothing, and leaves no event. */
void model_find_aliases(const struct model *model, struct process *process)
{
    struct search search = search_of(model, process);
    struct table first_to_answer = {0};
    for (size_t i = process->objects.count; i-- > 0;) {
        const struct object *object = process->objects.items[i];
        table_set(&first_to_answer, or_else(object->requester.file->soname, ""), object);
        table_set(&first_to_answer, or_else(object->asked_as, ""), object);
    }
    EACH (const struct object, dependent, process->objects) {
        EACH (const char, needed, dependent->requester.file->needed) {
            const struct object *first = table_get(&first_to_answer, needed);
            if (contains(needed, "/") ||
                (first &&
                 (first->mapped.order <= dependent->mapped.order || first->requester.needed_by)))
                continue;
            const struct object *object =
                object_of_file(process, search_find(&search, &dependent->requester, needed).file);
            if (object)
                list_add(&process->aliases,
                         NEW(struct alias, needed, object, dependent->mapped.order));
        }
    }
}
