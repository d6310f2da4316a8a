/* The process crashed, or failed to find a function, with an interposer between it and CUDA. A
 * fatal signal leaves no stack, so the blame rests on what the process was doing. */
#include "rules/rule.h"

#include "analysis/interposers.h"
#include "analysis/process_exit.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "loader/errors.h"
#include "model/exit_status.h"
#include "model/objects.h"
#include "rules/loader/interposer_findings.h"

/* What shows that the interposer is at fault. `summary` is NULL if nothing does. */
struct sign {
    const char *summary;
    const char *label, *text;
    const struct object *library; /* the one that was intercepted, if known */
};

static const char *name_of(const struct object *object)
{
    return path_basename(object->path);
}

static struct sign sign_of_abort(const struct facts *facts, const struct object *interposer)
{
    if (facts->process->exit_status.aborted_by != interposer)
        return (struct sign){0};
    return (struct sign){
        .summary = format("%s intercepts CUDA, and aborted the program", name_of(interposer))};
}

/* RTLD_NEXT and RTLD_DEFAULT depend on the caller of dlsym, which is now the interposer. They do
 * not reach a library that was loaded with RTLD_LOCAL, as every Python module's are. The loader's
 * error starts with the scope of the search: the caller for those two, and otherwise the library.
 */
static struct sign sign_of_wrong_scope(const struct facts *facts, const struct object *interposer,
                                       const char *scope, const char *function)
{
    if (!scope || !function || !equal(path_basename(scope), name_of(interposer)))
        return (struct sign){0};
    const struct object *real = real_library_for(facts, watched_find(function));
    if (!real)
        return (struct sign){0};
    return (struct sign){format("%s intercepts CUDA, and could not find %s in the loaded %s",
                                name_of(interposer), function, real->name),
                         "loader", format("%s: undefined symbol: %s", scope, function), real};
}

/* A wrapper that calls glibc's dlsym directly hides the look-up from the shim, and only the final
 * error shows it. */
static struct sign sign_of_failed_lookup(const struct facts *facts, const struct object *interposer)
{
    const struct step *lookup = last_failed_lookup(facts);
    struct sign sign = {0};
    if (lookup)
        sign = sign_of_wrong_scope(facts, interposer, load_error_subject(lookup->event->error),
                                   lookup->event->name);
    LIST(const struct message_match) failures = failures_in(&facts->error);
    EACH (const struct message_match, match, failures)
        if (!sign.summary)
            sign = sign_of_wrong_scope(facts, interposer, match->library, match->symbol);
    return sign;
}

static const struct call *last_recorded_call(const struct process *process)
{
    const struct call *call = list_last(&process->calls);
    const struct call *success = list_last(&process->successes);
    return !call || (success && success->when.order > call->when.order) ? success : call;
}

/* The shim watches the functions of an interposer that defines one of its markers. */
static bool is_watched_in(const struct object *interposer, const char *function)
{
    LIST(const char) exports = interposer->requester.file->cuda_exports;
    size_t cursor = 0;
    for (const char *marker; (marker = next_marker_function(&cursor));)
        if (list_has_text(exports, marker))
            return list_has_text(exports, function);
    return false;
}

/* The real function returned to the interposer's, and that one never returned. */
static struct sign sign_of_unfinished_call(const struct facts *facts,
                                           const struct object *interposer)
{
    const struct call *last = last_recorded_call(facts->process);
    if (!last || last->caller != interposer || !is_watched_in(interposer, last->function))
        return (struct sign){0};
    LIST(const struct call) calls = recorded_calls(facts->process);
    EACH (const struct call, call, calls)
        if (call->library == interposer && equal(call->function, last->function))
            return (struct sign){0};
    return (struct sign){
        format("the program crashed in %s's %s", name_of(interposer), last->function), "last call",
        format("the real %s returned to it", last->function), last->library};
}

/* Libraries such as cuBLASLt look for the driver in a constructor, and call nothing. */
static bool is_probe_for_driver(const struct load *load)
{
    const struct family *caller = load->caller ? family_of(load->caller->name) : NULL;
    return caller && caller->probes_driver && is_in_family(load->name, FAMILY_DRIVER);
}

/* One of NVIDIA's libraries whose functions the interposer catches, if the last load was for it and
 * no call has returned since. Its user would next look a function up and call it. */
static const struct object *library_being_started(const struct facts *facts,
                                                  const struct object *interposer)
{
    const struct process *process = facts->process;
    const struct load *load = list_last(&process->loads);
    const struct call *call = last_recorded_call(process);
    if (!load || !process->has_successes || (call && call->when.order > load->when.order))
        return NULL;
    const struct family *family = load->object ? family_of(load->object->name) : NULL;
    if (family && !is_probe_for_driver(load) &&
        (interposer->requester.file->wraps_dlsym || defines_functions_of(interposer, family)))
        return load->object;
    EACH (const struct object, object, process->objects)
        if (object->mapped.order > load->when.order && !object->load && family_of(object->name) &&
            defines_functions_of(interposer, family_of(object->name)))
            return object;
    return NULL;
}

static struct sign sign_of_first_call(const struct facts *facts, const struct object *interposer)
{
    const struct object *library = library_being_started(facts, interposer);
    const struct load *load = list_last(&facts->process->loads);
    if (!library || !ended_soon_after(facts->process, load->when))
        return (struct sign){0};
    return (struct sign){
        format("the program crashed in its first call of %s, which %s intercepts", library->name,
               name_of(interposer)),
        "last load",
        format("%s; no call returned after it", describe_file(library->requester.file)), library};
}

static bool was_killed_by_a_fault(const struct process *process)
{
    return exit_status_is_crash(process->exit_status) && !process->exit_status.called_abort;
}

static struct sign sign_of_fault(const struct facts *facts, const struct object *interposer)
{
    struct sign sign = sign_of_abort(facts, interposer);
    if (!sign.summary)
        sign = sign_of_failed_lookup(facts, interposer);
    if (!sign.summary && was_killed_by_a_fault(facts->process))
        sign = sign_of_unfinished_call(facts, interposer);
    if (!sign.summary && was_killed_by_a_fault(facts->process))
        sign = sign_of_first_call(facts, interposer);
    return sign;
}

static struct finding *report(const struct facts *facts, const struct object *interposer,
                              enum severity severity, struct sign sign)
{
    struct finding *finding = new_finding(facts, CODE_FOREIGN_INTERPOSER, severity,
                                          time_of_last_event(facts), sign.summary);
    /* `--retry` checks that a second run gets as far as this library. */
    EACH (const struct object, object, facts->process->objects)
        if (sign.library ? object == sign.library : family_of(object->name) != NULL)
            finding->library = object->name;
    finding->makes_verdict_unknown = severity != SEVERITY_CAUSE;
    add_interposer_evidence(facts, finding, interposer);
    add_evidence(finding, sign.label, sign.text);
    if (severity != SEVERITY_CAUSE)
        add_evidence(finding, "caution", "it may be harmless; a run without it will tell");
    finding->fix = fix_by_removing_interposer(facts, interposer);
    return finding;
}

/* The program's own bug would look the same as any of these. */
static struct finding *report_suspicion(const struct facts *facts, const struct object *interposer)
{
    if (was_killed_by_a_fault(facts->process))
        return report(
            facts, interposer, SEVERITY_WARNING,
            (struct sign){.summary = format("the program crashed, and %s comes between it and CUDA",
                                            name_of(interposer))});
    struct exit_status end = facts->process->exit_status;
    const struct object *library = library_being_started(facts, interposer);
    if (library && end.kind == EXIT_BY_SIGNAL && !exit_status_is_crash(end))
        return report(facts, interposer, SEVERITY_WARNING,
                      (struct sign){.summary = format("the program may have hung in its first call "
                                                      "of %s, which %s intercepts",
                                                      library->name, name_of(interposer))});
    const struct object *wrapper = wrapper_hiding_driver(facts);
    const struct load *load = wrapper ? facts->driver->load : NULL;
    if (!load || is_probe_for_driver(load) || load != list_last(&facts->process->loads))
        return NULL;
    return report(facts, wrapper, SEVERITY_WARNING,
                  (struct sign){format("the program loaded the driver and failed, and no call got "
                                       "past %s to it",
                                       name_of(wrapper)),
                                "never called", describe_file(facts->driver->requester.file),
                                facts->driver});
}

struct finding *diagnose_interposer_crash(const struct facts *facts, const struct failure *failure)
{
    (void)failure;
    LIST(const struct object) interposers =
        has_cuda_mapped(facts->process) ? cuda_interposers(facts) : EMPTY_LIST;
    EACH (const struct object, interposer, interposers) {
        struct sign sign = sign_of_fault(facts, interposer);
        if (sign.summary)
            return report(facts, interposer, SEVERITY_CAUSE, sign);
    }
    return interposers.count ? report_suspicion(facts, interposers.items[0]) : NULL;
}
