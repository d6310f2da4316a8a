/* Decides which unmet needs mattered. Healthy programs fail many loads on purpose. */
#include "analysis/facts.h"

#include "analysis/candidates.h"
#include "base/text.h"

static bool is_essential(const char *name)
{
    const struct family *family = family_of(name);
    return family && family->is_essential && !library_is_optional(name);
}

static bool was_last_thing_tried(const struct inquiry *inquiry, const struct need *need)
{
    for (size_t i = inquiry->process->loads.count; i-- > 0;) {
        const struct load *load = inquiry->process->loads.items[i];
        const char *name = path_name(load->name);
        /* Python imports these to print a traceback. */
        if (load == last_attempt(need) ||
            !(starts_with(name, "unicodedata.") || starts_with(name, "_opcode.")))
            return load == last_attempt(need);
    }
    return false;
}

static bool process_failed(const struct inquiry *inquiry)
{
    struct ending own = inquiry->process->ending;
    return own.kind == ENDING_UNSEEN ? ending_is_failure(inquiry->model->ending) ||
                                           inquiry->model->ending.kind == ENDING_UNSEEN
                                     : ending_is_failure(own);
}

static bool died_of_it(const struct inquiry *inquiry, const struct need *need)
{
    struct ending ending = inquiry->process->ending;
    const struct load *last = last_attempt(need);
    if (!last->is_start_up && !was_last_thing_tried(inquiry, need))
        return false;
    /* Mapping a file that is cut short raises SIGBUS inside dlopen. */
    if (last->is_start_up || (need->kind == NEED_UNUSABLE && !last->has_result))
        return process_failed(inquiry);
    if (!ending.called_abort ||
        microseconds_between(last->moment.time, ending.abort_time) > AT_ONCE_MICROSECONDS)
        return false;
    return ending.aborted_by == last->caller ||
           (is_essential(need->load->name) && !is_in_family(need->wanted, FAMILY_DRIVER) &&
            ending.aborted_by && family_of(ending.aborted_by->name));
}

/* The latest need of one of NVIDIA's own libraries before this call, if it could be the reason. */
static struct need *need_behind(const struct inquiry *inquiry, const struct call *call)
{
    bool says_so = status_means_library_not_loaded(call->status);
    bool is_create = call->watched && call->watched->role == ROLE_CREATE;
    struct need *best = NULL;
    EACH (struct need, need, inquiry->needs) {
        const struct load *first = need->attempts.items[0];
        if (first->moment.order > call->moment.order || !first->caller ||
            !family_of(first->caller->name) || is_in_family(need->wanted, FAMILY_DRIVER))
            continue;
        bool is_optional = library_is_optional(need->wanted);
        bool is_recent =
            microseconds_between(first->moment.time, call->moment.time) < AT_ONCE_MICROSECONDS;
        bool is_own_part =
            call->library && family_of(first->name) == family_of(call->library->name);
        if (!says_so && !(is_create && is_recent && is_own_part && !is_optional))
            continue;
        if (!best || !is_optional || library_is_optional(best->wanted))
            best = need;
    }
    return best;
}

/* A package may try its builds in turn: libdecoder7.so, then libdecoder6.so. */
static const char *stem_without_numbers(const char *name)
{
    return join(split(library_stem(name), "0123456789"), "");
}

static bool links_cuda(const struct file *file)
{
    EACH (const char, needed, file->needed)
        if (is_essential(needed))
            return true;
    return false;
}

static bool is_for_gpu_code(const struct need *need)
{
    EACH (const struct asker, asker, need->replay.mapped)
        if (links_cuda(asker->file))
            return true;
    return !equal(need->wanted, need->load->name) && family_of(need->wanted);
}

/* A build for the CPU is no substitute for one for the GPU. */
static bool is_a_substitute(const struct load *load, const struct need *need)
{
    const char *name = need->load->name;
    bool is_a_module = contains(name, "/") && !starts_with(path_name(name), "lib");
    return load->outcome == LOAD_SUCCEEDED && load->caller == need->load->caller &&
           equal(stem_without_numbers(load->name), stem_without_numbers(name)) &&
           (!is_a_module || equal(stem_without_numbers(path_folder(load->name)),
                                  stem_without_numbers(path_folder(name)))) &&
           (family_of(name) || !is_for_gpu_code(need) || links_cuda(load->object->asker.file));
}

enum substitute { SUBSTITUTE_NONE, SUBSTITUTE_BEFORE, SUBSTITUTE_AFTER };

/* Another major that was loaded long before is some other package's, through the same ctypes. */
static enum substitute substitute_for(const struct inquiry *inquiry, const struct need *need)
{
    enum substitute found = SUBSTITUTE_NONE;
    const struct load *first = need->attempts.items[0];
    const struct load *previous = NULL;
    bool is_shared_caller = !first->caller || is_go_between(first->caller->asker.file);
    int major = library_major(need->load->name);
    EACH (const struct load, load, inquiry->process->loads) {
        if (load == first && previous && is_a_substitute(previous, need))
            found = SUBSTITUTE_BEFORE;
        if (is_a_substitute(load, need) && load->moment.order > first->moment.order)
            return SUBSTITUTE_AFTER;
        if (is_a_substitute(load, need) &&
            (!is_shared_caller || major < 0 || major == library_major(load->object->name)))
            found = SUBSTITUTE_BEFORE;
        previous = load->caller == first->caller ? load : previous;
    }
    return found;
}

/* Programs try for libraries that may be absent. One that is installed was meant to load. */
static bool was_meant_to_load(const struct inquiry *inquiry, const struct need *need)
{
    if (!ended_soon_after(inquiry->process, last_attempt(need)->moment))
        return false;
    return need->kind != NEED_NOT_FOUND || !equal(need->wanted, need->load->name) ||
           find_copy(inquiry, need).kind != COPY_NONE || find_damaged_copy(inquiry, need);
}

static bool loaded_gpu_code_later(const struct inquiry *inquiry, const struct need *need)
{
    EACH (const struct object, object, inquiry->process->objects)
        if (object->mapped.order > need->load->moment.order && links_cuda(object->asker.file))
            return true;
    return false;
}

/* Python packages import their add-ons' modules in case; native code loads the one chosen. */
static enum harm harm_of_add_on(const struct inquiry *inquiry, const struct need *need)
{
    const struct object *caller = need->load->caller;
    bool was_chosen = caller && !is_go_between(caller->asker.file) && is_for_gpu_code(need);
    return was_chosen && !loaded_gpu_code_later(inquiry, need) ? HARM_DONE : HARM_NONE;
}

/* An exception on its way out imports at most some of the standard library. */
static bool went_on_importing(const struct inquiry *inquiry, const struct need *need)
{
    EACH (const struct load, load, inquiry->process->loads)
        if (load->moment.order > last_attempt(need)->moment.order && inquiry->process->python &&
            !contains(load->name, "/lib-dynload/"))
            return true;
    return false;
}

/* A program may catch the failure, and may then fail for any reason. */
static enum harm harm_by_outcome(const struct inquiry *inquiry, const struct need *need)
{
    bool is_gpu_code = is_for_gpu_code(need);
    if (process_failed(inquiry) && was_last_thing_tried(inquiry, need))
        return is_gpu_code || was_meant_to_load(inquiry, need) ? HARM_DONE : HARM_POSSIBLE;
    if (library_is_an_add_on(need->wanted))
        return harm_of_add_on(inquiry, need);
    /* GPU code may do without a library that is absent, but never counts on a bad one. */
    if (is_gpu_code)
        return need->kind == NEED_UNUSABLE || need->lack.needer ? HARM_DONE : HARM_POSSIBLE;
    bool job_failed = process_failed(inquiry) || ending_is_failure(inquiry->model->ending);
    bool is_installed = need->kind != NEED_NOT_FOUND || !equal(need->wanted, need->load->name);
    return job_failed && is_installed && !went_on_importing(inquiry, need) &&
                   was_meant_to_load(inquiry, need)
               ? HARM_POSSIBLE
               : HARM_NONE;
}

static enum harm harm_of(const struct inquiry *inquiry, const struct need *need)
{
    if (need->is_inherited)
        return HARM_NONE;
    if (died_of_it(inquiry, need) ||
        (need->load->is_rehearsed && !library_is_optional(need->wanted)))
        return HARM_DONE;
    /* NVIDIA's libraries say so when they miss something; the driver has a rule of its own. */
    if ((need->load->caller && family_of(need->load->caller->name)) ||
        is_in_family(need->wanted, FAMILY_DRIVER))
        return HARM_NONE;
    bool failure_followed = process_failed(inquiry) && was_last_thing_tried(inquiry, need);
    if (library_is_optional(need->wanted) && !library_is_an_add_on(need->wanted))
        return failure_followed && need->kind != NEED_NOT_FOUND ? HARM_POSSIBLE : HARM_NONE;
    enum substitute substitute = substitute_for(inquiry, need);
    if (substitute)
        return substitute == SUBSTITUTE_BEFORE && failure_followed ? HARM_POSSIBLE : HARM_NONE;
    /* Going on without it is no proof of health: that is how jobs end up on the CPU. */
    if (is_essential(need->wanted) || is_essential(need->load->name))
        return HARM_DONE;
    return harm_by_outcome(inquiry, need);
}

void weigh_needs(struct inquiry *inquiry)
{
    EACH (const struct call, call, inquiry->process->calls) {
        if (!is_programs_failure(call) || list_has(inquiry->explained_calls, call))
            continue;
        struct need *need = need_behind(inquiry, call);
        if (need && !need->symptom) {
            need->symptom = call;
            need->harm = HARM_DONE;
        }
    }
    EACH (struct need, need, inquiry->needs)
        if (need->harm == HARM_NONE) {
            need->harm = harm_of(inquiry, need);
            need->is_blamed_by_timing =
                !died_of_it(inquiry, need) && !is_for_gpu_code(need) && !family_of(need->wanted);
        }
}
