/* A process that failed with no sign of why. What it did last is worth a warning. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/candidates.h"
#include "analysis/process_exit.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "fixes/shadowing.h"
#include "rules/unexplained.h"

struct finding *diagnose_exit_after_lookup(const struct facts *facts, const struct failure *failure)
{
    (void)failure;
    const struct step *last = last_failed_lookup(facts);
    if (!last)
        return NULL;
    struct finding *finding = new_finding(facts, CODE_UNEXPLAINED_LOAD, SEVERITY_WARNING,
                                          (struct event_time){.time = last->event->time},
                                          format("%s was not found, and then the program failed",
                                                 or_else(last->event->name, "a function")));
    finding->makes_verdict_unknown = true;
    add_evidence(finding, "loader", last->event->error);
    add_evidence(finding, "requested by",
                 last->object ? describe_file(last->object->requester.file) : NULL);
    finding->fix.summary = READ_THE_LOG;
    return finding;
}

/* Frameworks and statically linked runtimes check a version and give up, with no failed call. */
struct finding *diagnose_exit_after_version_query(const struct facts *facts,
                                                  const struct failure *failure)
{
    (void)failure;
    const struct call *query = NULL;
    const struct call *previous = NULL;
    bool tried_init = false;
    const struct object *responder = NULL;
    EACH (const struct call, call, facts->process->calls) {
        /* cuDNN's dispatcher returns the version of the sub-library that it forwards the call to.
         */
        bool was_forwarded =
            previous && previous->is_forwarded && equal(previous->function, call->function);
        if (call->value.is_set && contains(call->function, "Version")) {
            query = call;
            responder = was_forwarded ? previous->library : call->library;
        } else if (!call->watched || call->watched->role != ROLE_QUERY) {
            query = NULL;
        }
        tried_init |= equal(call->function, "cuInit");
        previous = call;
    }
    if (!query || !responder)
        return NULL;
    const struct file *loaded = responder->requester.file;
    const struct file *newer = newer_copy_in_environment(facts, loaded);
    bool stopped_at_driver_version =
        equal(query->function, "cuDriverGetVersion") && !tried_init && !is_probe(query);
    if (!newer && !stopped_at_driver_version)
        return NULL;
    struct finding *finding = new_finding(
        facts, newer ? CODE_LIBRARY_SHADOWED : CODE_UNEXPLAINED_STATUS, SEVERITY_WARNING,
        query->when,
        newer ? format("the program failed after asking for a version; it got %s %s, though its "
                       "environment has %s",
                       responder->name, loaded->version, newer->version)
              : "the program failed after asking for the driver's version, which may be too old "
                "for it");
    finding->makes_verdict_unknown = true;
    add_call_evidence(finding, "last call", query);
    struct shadowing shadowing = {.loaded = loaded,
                                  .dependent = query->caller ? &query->caller->requester : NULL};
    list_add(&shadowing.better, newer);
    finding->library = responder->name;
    finding->fix.summary = READ_THE_LOG;
    if (newer)
        explain_shadowing(facts, finding, shadowing);
    else
        add_evidence(finding, "loaded", describe_file(loaded));
    return finding;
}
