#include "model/callers.h"

#include "nvidia/libraries.h"

static const struct object *caller_on_stack(const struct process *process, const struct load *load)
{
    EACH (const struct step, step, process->steps) {
        /* The stack was taken at the call to dlerror, which does not go through the wrapper. */
        const struct frame *top = step->frames ? list_at(step->frames, 0) : NULL;
        if (step->result_of == load && top && top->object != load->wrapper)
            return top->object;
    }
    return NULL;
}

/* Guesses the caller where there is no stack. A sublibrary is loaded by the first library of its
 * family. The driver is probed by the constructor of a library that was just mapped. */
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
