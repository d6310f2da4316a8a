/* A library decides by dlerror, and not by dlopen's result, whether a load failed. In most glibc
 * releases, a successful dlopen keeps the error of a load or look-up that one of the new
 * constructors made and did without. cuDNN 8.5 and 8.7 then report that they cannot load a
 * sub-library, and abort. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/candidates.h"
#include "analysis/driver_init_state.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "findings/load_findings.h"
#include "fixes/host_fixes.h"
#include "fixes/link_fixes.h"
#include "fixes/path_fixes.h"
#include "model/outputs.h"
#include "nvidia/libraries.h"

/* The last load of the library that aborted, if the same thread made it and it mapped a file. */
static const struct load *load_before_abort(const struct process *process)
{
    const struct object *aborter = process->exit_status.aborted_by;
    const struct load *outer = NULL;
    EACH (const struct load, load, process->loads)
        outer = aborter && load->caller == aborter ? load : outer;
    if (!outer || !outer->object || outer->object->load != outer)
        return NULL;
    EACH (const struct step, step, process->steps)
        if (step->event->type == EVENT_ABORT && step->event->thread != outer->thread)
            return NULL;
    return outer;
}

static bool is_from_constructor(const struct object *caller, const struct load *outer)
{
    return caller && caller->mapped.order > outer->when.order;
}

/* The thread's last load or look-up, if a constructor made it and it failed. */
static const struct step *stale_failure(const struct process *process, const struct load *outer)
{
    const struct step *last = NULL;
    bool is_inside = false;
    EACH (const struct step, step, process->steps) {
        is_inside |= step->load == outer;
        if (!is_inside || step->event->thread != outer->thread)
            continue;
        /* The library went on if a call returned after the error had been read. */
        if (step->call || step->event->type == EVENT_SUCCESS)
            last = NULL;
        if (step->load || step->result_of || step->event->type == EVENT_DLSYM)
            last = step;
    }
    if (!last || !last->event->error)
        return NULL;
    return is_from_constructor(last->result_of ? last->result_of->caller : last->object, outer)
               ? last
               : NULL;
}

/* The shim records only look-ups of CUDA's names. For others, the message must show it. */
static bool says_load_failed(const struct process *process, const struct load *outer)
{
    const struct message_match *match = message_suggesting(process, "stale-dlerror");
    return match && match->library && !match->symbol &&
           equal(path_basename(match->library), path_basename(outer->name));
}

/* A stack shows who called dlerror. It is taken only for a load of one of NVIDIA's libraries. */
static bool was_read_by_aborter(const struct process *process, const struct step *stale)
{
    const struct frame *reader = stale->frames ? list_at(stale->frames, 0) : NULL;
    return reader && reader->object == process->exit_status.aborted_by &&
           microseconds_between(stale->event->time, process->exit_status.abort_time) <
               IMMEDIATE_FAILURE_MICROSECONDS;
}

static const struct failed_load *failed_load_of(const struct facts *facts, const struct load *load)
{
    EACH (const struct failed_load, failed, facts->failed_loads)
        if (list_has(failed->attempts, load))
            return failed;
    return NULL;
}

/* Lets the constructor's load succeed. The summary is NULL if nothing installed would do that. */
static struct fix fix_missing_library(const struct facts *facts, const struct failed_load *failed,
                                      struct finding *finding)
{
    struct copy copy = find_copy(facts, failed);
    struct fix fix = {0};
    if (copy.kind == COPY_OUT_OF_REACH && !contains(failed->wanted, "/")) {
        struct fix_goal goal = {.family = family_of(failed->wanted), .failed = failed};
        fix = fix_by_adding_dir(facts, goal, path_dirname(copy.file->path));
    } else if (copy.kind == COPY_BY_ANOTHER_NAME) {
        fix = fix_by_linking(facts, failed, copy.file);
        fix.summary = format("add a link named %s", path_basename(failed->wanted));
    } else if (is_in_family(failed->wanted, FAMILY_DRIVER) && is_driver_absent(facts, failed)) {
        return fix_for_host(facts, MISSING_DRIVER_LIBRARY);
    }
    add_evidence(finding, "found", fix.summary ? describe_file(copy.file) : NULL);
    return fix;
}

/* The constructors of a preloaded library run at start-up, and not inside dlopen. */
static struct fix fix_by_loading_early(const struct facts *facts, const struct load *outer)
{
    LIST(const struct file) files = {0};
    list_add(&files, outer->object->requester.file);
    struct fix fix = fix_by_preloading(facts, (struct fix_goal){0}, files);
    const char *upgrade = is_in_family(outer->name, FAMILY_CUDNN)
                              ? "use cuDNN 8.9.7 or later"
                              : format("update %s", outer->caller->name);
    if (!fix.summary)
        return (struct fix){.summary = upgrade};
    fix.summary = format("%s, or preload %s, so that its constructors run earlier", upgrade,
                         outer->object->name);
    fix.confidence = CONFIDENCE_SUGGESTED;
    return fix;
}

struct finding *diagnose_stale_dlerror(const struct facts *facts, const struct failure *failure)
{
    (void)failure;
    const struct process *process = facts->process;
    const struct load *outer = load_before_abort(process);
    const struct step *stale = outer ? stale_failure(process, outer) : NULL;
    if (!outer ||
        !((stale && was_read_by_aborter(process, stale)) || says_load_failed(process, outer)))
        return NULL;
    const struct load *inner = stale ? stale->result_of : NULL;
    const struct failed_load *failed = failed_load_of(facts, inner);
    const char *missing = failed  ? path_basename(failed->wanted)
                          : stale ? stale->event->name
                                  : NULL;
    const char *who = name_of_requester(facts, &outer->caller->requester);
    struct finding *finding =
        new_finding(facts, CODE_STALE_DLERROR, SEVERITY_CAUSE, outer->when,
                    format("%s did load %s, but aborted at a leftover error%s%s", who,
                           outer->object->name, missing ? " about " : "", or_else(missing, "")));
    finding->library = failed ? failed->wanted : outer->object->name;
    if (stale) {
        const struct object *requester = inner ? inner->caller : stale->object;
        add_evidence(finding, "failed", stale->event->error);
        add_evidence(finding, "requested by",
                     format("a constructor of %s", describe_file(requester->requester.file)));
    }
    /* The constructors did without whatever else they failed to load. So did other libraries that
     * had asked for this one, although the message now names it. */
    EACH (const struct failed_load, other, facts->failed_loads)
        if (last_attempt(other)->when.order > outer->when.order ||
            (failed && equal(other->wanted, failed->wanted) && !other->symptom))
            cover_load(finding, other);
    if (failed && failed->kind == FAILED_NOT_FOUND) {
        add_evidence(finding, "searched", describe_search(facts, failed->requester));
        finding->fix = fix_missing_library(facts, failed, finding);
    }
    if (!finding->fix.summary)
        finding->fix = fix_by_loading_early(facts, outer);
    return finding;
}
