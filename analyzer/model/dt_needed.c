/* Which library's DT_NEEDED entry each file was loaded for, and which names it came to answer to.
 */
#include "model/model.h"

#include "base/arena.h"
#include "base/text.h"

/* Only so many of the latest libraries are asked, lest time grow with the square of them all. */
enum { MOST_NEEDERS = 1000 };

static bool is_answered(const struct process *process, const char *name)
{
    EACH (const struct object, object, process->objects)
        if (!object->unmapped &&
            (equal(object->asker.file->soname, name) || equal(object->asked_as, name)))
            return true;
    return false;
}

/* Otherwise the name alone tells, which spares each of thousands of processes a search. */
static bool is_name_ambiguous(const struct process *process, const struct object *object)
{
    EACH (const struct object, other, process->objects) {
        if (!other->unmapped && equal(path_name(other->path), path_name(object->path)))
            return true;
        EACH (const char, needed, other->asker.file->needed)
            if (contains(needed, "/"))
                return true;
    }
    return false;
}

static bool leads_to(const struct model *model, const struct process *process,
                     const struct object *needer, const char *needed, const struct object *object)
{
    /* The cache goes by sonames, whatever the files are called. */
    if (!equal(path_name(needed), path_name(object->path)) &&
        !(equal(needed, object->name) &&
          equal(table_get(&model->disk.cache, needed), object->path)))
        return false;
    if (!contains(needed, "/") && is_answered(process, needed))
        return false;
    if (!contains(needed, "/") && !is_name_ambiguous(process, object))
        return true;
    /* A search that comes to a file which is loaded already loads no other. */
    struct search search = search_of(model, process);
    const struct file *found = search_find(&search, &needer->asker, needed).file;
    return found == object->asker.file ||
           (!contains(needed, "/") && !object_of_file(process, found));
}

/* The loader goes through its list in order, so the first that needs it had it loaded. Those from
 * before the latest dlopen had all that they need, unless that dlopen was another thread's. */
void model_find_needer(const struct model *model, const struct process *whole,
                       struct object *object)
{
    struct process recent = *whole;
    const struct process *process = &recent;
    if (recent.objects.count > MOST_NEEDERS) {
        recent.objects.items += recent.objects.count - MOST_NEEDERS;
        recent.objects.count = MOST_NEEDERS;
    }
    const struct load *latest = list_last(&process->loads);
    const struct object *previous = list_last(&process->objects);
    if (latest && (!previous || previous->mapped.order < latest->moment.order) &&
        equal(path_name(latest->name), path_name(object->path))) {
        object->asked_as = latest->name;
        return;
    }
    EACH (const struct object, other, process->objects) {
        bool is_fresh = !latest || other->mapped.order > latest->moment.order;
        if (other->unmapped || (object->asked_as && !is_fresh))
            continue;
        EACH (const char, needed, other->asker.file->needed) {
            if (!leads_to(model, process, other, needed, object))
                continue;
            object->asker.needed_by = &other->asker;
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
        table_set(&first_to_answer, or_else(object->asker.file->soname, ""), object);
        table_set(&first_to_answer, or_else(object->asked_as, ""), object);
    }
    EACH (const struct object, needer, process->objects) {
        EACH (const char, needed, needer->asker.file->needed) {
            const struct object *first = table_get(&first_to_answer, needed);
            if (contains(needed, "/") ||
                (first && (first->mapped.order <= needer->mapped.order || first->asker.needed_by)))
                continue;
            const struct object *object =
                object_of_file(process, search_find(&search, &needer->asker, needed).file);
            if (object)
                list_add(&process->aliases,
                         NEW(struct alias, needed, object, needer->mapped.order));
        }
    }
}
