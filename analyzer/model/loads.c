#include "model/loads.h"

#include "base/text.h"
#include "loader/disk.h"
#include "loader/replay.h"
#include "loader/search.h"
#include "model/model.h"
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
    /* Keep the directory for other libraries, because many packages have a _C.so. */
    bool needs_dir = contains(load->name, "/") && !family_of(load->name);
    return format("%p %s/%s", (const void *)load->caller, needs_dir ? path_dirname(load->name) : "",
                  library_stem(load->name));
}

void loaded_advance(struct loaded *loaded, struct loading_cursor *cursor,
                    const struct process *process, int64_t order)
{
    /* Nothing can be removed from `loaded`, so start again after an unmap. */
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
        bool has_no_tokens = object->asked_as && !contains(object->asked_as, "$");
        loaded_add(loaded, &object->requester, has_no_tokens ? object->asked_as : NULL);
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
