/* Failures that no rule explains. Saying so, with the facts, beats guessing. */
#include "analysis/facts.h"

#include <string.h>

#include "analysis/driver_init_state.h"
#include "analysis/owners.h"
#include "analysis/releases.h"
#include "base/quote.h"
#include "base/text.h"
#include "fixes/shadowing.h"
#include "nvidia/architectures.h"

enum { MAX_CALLS_SHOWN = 4, MAX_GPUS_SHOWN = 2 };

static const char NEXT_STEP[] = "read `cudawhy log` for every load and status in order, and attach "
                                "the trace if you report this";

static void report_load(struct facts *facts, const struct failed_load *failed)
{
    const struct load *load = failed->load;
    struct finding *finding = add_finding(
        facts, "unexplained-load", SEVERITY_WARNING, time_of_failed_load(failed),
        format("%s could not be loaded, and cudawhy cannot tell why", path_basename(load->name)));
    finding->makes_verdict_unknown = true;
    add_evidence(finding, "loader", or_else(load->error, "its error was never read"));
    add_evidence(finding, "asked by",
                 load->caller ? describe_file(load->caller->requester.file) : NULL);
    add_evidence(finding, "file", failed->file ? describe_file(failed->file) : NULL);
    const struct symbol *symbol = failed->unmet.record;
    if (failed->unmet.symbol && !load->error)
        add_evidence(finding, "lacks", failed->unmet.symbol);
    if (symbol && symbol->defined_in.count)
        add_evidence(finding, "defined in", symbol->defined_in.items[0]);
    add_evidence(finding, "replay", replay_mismatch_of(load, failed->replay));
    add_call_evidence(finding, "led to", failed->symptom);
    list_add(&facts->explained_calls, failed->symptom);
    finding->fix.summary = NEXT_STEP;
}

/* What tells a machine on which this call works from one on which it does not. */
static void add_gpu_facts(const struct facts *facts, struct finding *finding,
                          const struct call *failure)
{
    const struct process *process = facts->process;
    const struct object *driver = loaded_driver(process);
    struct list gpus = gpus_of(facts->model, process);
    int64_t built = failure->library ? cuda_built_with(facts, failure->library->requester.file) : 0;
    const char *visible = variable_at(process, "CUDA_VISIBLE_DEVICES", failure->when);
    if (!driver)
        return;
    if (driver != failure->library)
        add_evidence(finding, "driver", describe_file(driver->requester.file));
    if (built && driver_cuda_of(process))
        add_evidence(finding, "built for",
                     format("CUDA %s; the %s",
                            built % 1000 ? cuda_release_text(built) : format("%ld", built / 1000),
                            describe_drivers_reach(facts)));
    add_evidence(finding, "cuInit", driver_init_state_of(facts).start ? "succeeded" : NULL);
    EACH (const struct gpu, gpu, gpus)
        add_evidence(finding, "GPU", gpu->index < MAX_GPUS_SHOWN ? describe_gpu(gpu) : NULL);
    add_evidence(finding, "visible",
                 visible ? format("CUDA_VISIBLE_DEVICES=%s", shell_word(visible)) : NULL);
    add_evidence(finding, "machine", describe_host(&facts->model->trace->host));
}

static void report_statuses(struct facts *facts, const struct call *failure)
{
    struct finding *finding =
        add_finding(facts, "unexplained-status", SEVERITY_WARNING, failure->when,
                    format("%s returned %s, and cudawhy cannot tell why", failure->function,
                           describe_status(failure->status)));
    finding->makes_verdict_unknown = true;
    add_evidence(finding, "library",
                 failure->library ? describe_file(failure->library->requester.file) : NULL);
    const struct call *inner = failure_inside(facts, failure);
    add_evidence(finding, "cuDNN said", failure->message);
    add_call_evidence(finding, "inside", inner);
    size_t shown = 0;
    EACH (const struct call, call, facts->process->calls)
        if (call != failure && call != inner && call->status.code && !call->is_forwarded &&
            !status_is_routine(call->function, call->status) && shown++ < MAX_CALLS_SHOWN)
            add_call_evidence(finding, call->when.order < failure->when.order ? "before" : "after",
                              call);
    add_gpu_facts(facts, finding, failure);
    finding->fix.summary = "where the same job works, trace it with `cudawhy -o good.jsonl`, and "
                           "compare with `cudawhy diff`; attach the trace if you report this";
}

static void diagnose_last_lookup(struct facts *facts)
{
    const struct step *last = last_failed_lookup(facts);
    if (!last)
        return;
    struct finding *finding = add_finding(facts, "unexplained-load", SEVERITY_WARNING,
                                          (struct event_time){.time = last->event->time},
                                          format("%s was not found, and then the program failed",
                                                 or_else(last->event->name, "a function")));
    finding->makes_verdict_unknown = true;
    add_evidence(finding, "loader", last->event->error);
    add_evidence(finding, "asked by",
                 last->object ? describe_file(last->object->requester.file) : NULL);
    finding->fix.summary = NEXT_STEP;
}

const struct file *newer_copy_in_environment(const struct facts *facts, const struct file *loaded)
{
    EACH (const struct file, file, facts->model->trace->files)
        if (loaded->version && file->version && is_in_environment(facts, file->package_root) &&
            equal(file->soname, loaded->soname) &&
            strverscmp(release_of(file), release_of(loaded)) > 0)
            return file;
    return NULL;
}

/* Frameworks and built-in runtimes ask for a version and give up, with no status that we see. */
static void diagnose_last_version_query(struct facts *facts)
{
    const struct call *query = NULL;
    const struct call *previous = NULL;
    bool tried_init = false;
    const struct object *answerer = NULL;
    EACH (const struct call, call, facts->process->calls) {
        /* cuDNN's front gives the version of the part that it forwards to. */
        bool was_forwarded =
            previous && previous->is_forwarded && equal(previous->function, call->function);
        if (call->value.is_set && contains(call->function, "Version")) {
            query = call;
            answerer = was_forwarded ? previous->library : call->library;
        } else if (!call->watched || call->watched->role != ROLE_QUERY) {
            query = NULL;
        }
        tried_init |= equal(call->function, "cuInit");
        previous = call;
    }
    if (!query || !answerer)
        return;
    const struct file *loaded = answerer->requester.file;
    const struct file *newer = newer_copy_in_environment(facts, loaded);
    bool gave_up_on_driver =
        equal(query->function, "cuDriverGetVersion") && !tried_init && !is_probe(query);
    if (!newer && !gave_up_on_driver)
        return;
    struct finding *finding = add_finding(
        facts, newer ? "library-shadowed" : "unexplained-status", SEVERITY_WARNING, query->when,
        newer ? format("the program failed after asking for a version; it got %s %s, though its "
                       "environment has %s",
                       answerer->name, loaded->version, newer->version)
              : "the program failed after asking for the driver's version, which may be too old "
                "for it");
    finding->makes_verdict_unknown = true;
    add_call_evidence(finding, "last call", query);
    struct shadowing shadowing = {.loaded = loaded,
                                  .dependent = query->caller ? &query->caller->requester : NULL};
    list_add(&shadowing.better, newer);
    finding->library = answerer->name;
    finding->fix.summary = NEXT_STEP;
    if (newer)
        explain_shadowing(facts, finding, shadowing);
    else
        add_evidence(finding, "loaded", describe_file(loaded));
}

static bool is_failure_unaccounted_for(const struct facts *facts)
{
    EACH (const struct finding, finding, facts->findings)
        if (finding->severity == SEVERITY_CAUSE || finding->makes_verdict_unknown)
            return false;
    return exit_status_is_failure(facts->process->exit_status);
}

void diagnose_leftovers(struct facts *facts)
{
    EACH (const struct failed_load, failed, facts->failed_loads)
        if (failed->impact != IMPACT_NONE && !failed->is_explained)
            report_load(facts, failed);
    EACH (const struct call, call, facts->process->calls) {
        if (is_unexplained_call(facts, call)) {
            report_statuses(facts, call);
            break;
        }
    }
    if (is_failure_unaccounted_for(facts))
        diagnose_last_lookup(facts);
    if (is_failure_unaccounted_for(facts))
        diagnose_last_version_query(facts);
}
