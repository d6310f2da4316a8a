/* Decides which unmet needs mattered. Healthy programs fail many loads on purpose. */
#include "rules/inquiry.h"

#include "base/text.h"

/* A library that gives up over a failed load does so at once. */
enum { AT_ONCE_MICROSECONDS = 2 * 1000 * 1000 };

static bool is_essential(const char *name)
{
    const struct family *family = family_of(name);
    return family && family->is_essential && !library_is_optional(name);
}

static bool was_last_thing_tried(const struct inquiry *inquiry, const struct need *need)
{
    return last_attempt(need) == list_last(&inquiry->process->loads);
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
    if (!was_last_thing_tried(inquiry, need))
        return false;
    /* Mapping a file that is cut short raises SIGBUS inside dlopen. */
    if (last->is_start_up || (need->kind == NEED_UNUSABLE && !last->has_result))
        return process_failed(inquiry);
    if (!ending.called_abort || ending.abort_time - last->moment.time > AT_ONCE_MICROSECONDS)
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
        bool is_recent = call->moment.time - first->moment.time < AT_ONCE_MICROSECONDS;
        bool is_own_part =
            call->library && family_of(first->name) == family_of(call->library->name);
        if (!says_so && !(is_create && is_recent && is_own_part && !is_optional))
            continue;
        if (!best || !is_optional || library_is_optional(best->wanted))
            best = need;
    }
    return best;
}

static bool caller_has_it_anyway(const struct inquiry *inquiry, const struct need *need)
{
    EACH (const struct load, load, inquiry->process->loads)
        if (load->outcome == LOAD_SUCCEEDED && load->caller == need->load->caller &&
            equal(library_stem(load->name), library_stem(need->load->name)))
            return true;
    return false;
}

static bool is_for_gpu_code(const struct inquiry *inquiry, const struct need *need)
{
    const struct asker *caller = asker_of(need->load);
    const struct file *file = search_find(&inquiry->search, caller, need->load->name).file;
    for (size_t i = 0; file && i < file->needed.count; i++)
        if (is_essential(file->needed.items[i]))
            return true;
    return false;
}

static enum harm harm_of(const struct inquiry *inquiry, const struct need *need)
{
    if (need->is_inherited)
        return HARM_NONE;
    if (died_of_it(inquiry, need))
        return HARM_DONE;
    /* NVIDIA's libraries say so when they miss something; the driver has a rule of its own. */
    if ((need->load->caller && family_of(need->load->caller->name)) ||
        is_in_family(need->wanted, FAMILY_DRIVER) || library_is_optional(need->wanted))
        return HARM_NONE;
    /* Going on without it is no proof of health: that is how jobs end up on the CPU. */
    if (is_essential(need->wanted) || is_essential(need->load->name))
        return process_failed(inquiry) || !caller_has_it_anyway(inquiry, need) ? HARM_DONE
                                                                               : HARM_NONE;
    /* Programs try for other libraries and catch the failure, and may then fail for any reason. */
    bool failure_followed = process_failed(inquiry) && was_last_thing_tried(inquiry, need);
    bool is_dependency = !equal(need->wanted, need->load->name);
    bool is_gpu_code = is_for_gpu_code(inquiry, need) || (is_dependency && family_of(need->wanted));
    if (failure_followed && is_gpu_code)
        return HARM_DONE;
    return failure_followed || is_gpu_code ? HARM_POSSIBLE : HARM_NONE;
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
        if (need->harm == HARM_NONE)
            need->harm = harm_of(inquiry, need);
}
