/* Who really called dlopen, where another library's wrapper made the call that the shim saw. */
#include "model/model.h"

#include "nvidia/libraries.h"

static const struct object *caller_on_stack(const struct process *process, const struct load *load)
{
    EACH (const struct step, step, process->steps) {
        /* The stack is of the call to dlerror, which the wrapper has no part in. */
        const struct frame *top = step->frames ? list_at(step->frames, 0) : NULL;
        if (step->result_of == load && top && top->object != load->wrapper)
            return top->object;
    }
    return NULL;
}

/* A library's parts are loaded by the library, and a probe comes from a constructor. */
static const struct object *likely_caller(const struct process *process, const struct load *load,
                                          const struct load *previous)
{
    const struct family *wanted = family_of(load->name);
    const struct object *caller = NULL;
    EACH (const struct object, object, process->objects) {
        const struct family *family = family_of(object->name);
        if (!wanted || !family || object->mapped.order > load->when.order)
            continue;
        bool is_just_mapped = !previous || object->mapped.order > previous->when.order;
        if (wanted->id == FAMILY_DRIVER ? family->probes_driver && is_just_mapped
                                        : family == wanted && !caller)
            caller = object;
    }
    return caller;
}

void model_find_true_callers(struct process *process)
{
    const struct load *previous = NULL;
    EACH (struct load, load, process->loads) {
        if (load->caller && load->caller->requester.file->wraps_dlopen) {
            load->wrapper = load->caller;
            load->caller = caller_on_stack(process, load);
            if (!load->caller)
                load->caller = likely_caller(process, load, previous);
        }
        if (!is_in_family(load->name, FAMILY_DRIVER))
            previous = load;
    }
}
