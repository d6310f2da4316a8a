#include "launch/verify.h"

#include "base/text.h"
#include "findings/codes.h"
#include "model/inherited.h"
#include "nvidia/libraries.h"

static bool may_concern_same_library(const struct finding *cause, const struct finding *later)
{
    if (!cause->library || !later->library)
        return code_has_flag(cause->code, OF_THE_LOADER);
    const struct family *family = family_of(cause->library);
    return equal(library_stem(cause->library), library_stem(later->library)) ||
           (family && family == family_of(later->library));
}

/* NULL if the second run's finding leaves no doubt that the first's cause is gone. */
static const char *doubt_from(const struct finding *later, const struct finding *cause)
{
    if (later->severity == SEVERITY_NOTE)
        return NULL;
    if (later->code == cause->code)
        return format("the second run has %s too", code_name(later->code));
    if (later->code == CODE_UNEXPLAINED_LOAD)
        return "a load failed in the second run, for an unknown reason";
    if (code_has_flag(later->code, OF_THE_LOADER) && may_concern_same_library(cause, later))
        return format("the second run has %s instead", code_name(later->code));
    return NULL;
}

static bool has_mapped(const struct model *model, const char *stem)
{
    EACH (const struct process, process, model->processes)
        EACH (const struct object, object, process->objects)
            if (equal(library_stem(object->name), stem))
                return true;
    return false;
}

static bool has_requested(const struct model *model, const char *stem)
{
    EACH (const struct process, process, model->processes)
        EACH (const struct load, load, process->loads)
            if (load->outcome != LOAD_NOT_LOADED && equal(library_stem(load->name), stem))
                return true;
    return has_mapped(model, stem);
}

/* Any two driver calls count as the same, since which one fails first depends on the fault. */
static bool is_equivalent_call(const struct call *call, const struct call *other)
{
    return equal(call->function, other->function) ||
           (call->status.table == STATUSES_DRIVER && other->status.table == STATUSES_DRIVER);
}

static bool has_called(const struct model *model, const struct call *failed)
{
    EACH (const struct process, process, model->processes)
        EACH (const struct call, call, process->calls)
            if (is_equivalent_call(call, failed))
                return true;
    return false;
}

static bool has_started(const struct model *model, const char *program)
{
    EACH (const struct process, process, model->processes)
        if (equal(process->program, program))
            return true;
    return false;
}

/* A second run may exit early, for example because its input is consumed or its output exists. */
static bool reached_point_of_failure(const struct model *model, const struct finding *cause)
{
    const struct process *process = list_at(&cause->processes, 0);
    LIST(const struct load) loads = loads_with_inherited(process);
    LIST(const struct call) calls = calls_with_inherited(process);
    if (code_has_flag(cause->code, OF_THE_LOADER) && cause->library &&
        has_mapped(model, library_stem(cause->library)))
        return true;
    EACH (const struct load, load, loads)
        if (load->when.order == cause->when.order)
            return load->is_start_up ? has_started(model, process->program)
                                     : has_requested(model, library_stem(load->name));
    EACH (const struct call, call, calls)
        if (call->when.order == cause->when.order)
            return has_called(model, call);
    return false;
}

const char *why_not_verified(const struct finding *cause, const struct traced_run *second)
{
    const struct report *report = second->report;
    if (!report)
        return "the second run left no trace";
    EACH (const struct finding, later, report->findings) {
        const char *doubt = doubt_from(later, cause);
        if (doubt)
            return doubt;
    }
    if (second->child.was_interrupted)
        return "the second run was interrupted";
    if (report->blind_spots.count)
        return "part of the second run could not be seen";
    if (!reached_point_of_failure(report->model, cause))
        return "the second run did not reach the point where the first failed";
    return NULL;
}
