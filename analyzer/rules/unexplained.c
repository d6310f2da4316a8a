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

enum { MOST_CALLS_SHOWN = 4, MOST_GPUS_SHOWN = 2 };

static const char NEXT_STEP[] = "read `cudawhy log` for every load and status in order, and attach "
                                "the trace if you report this";

static void report_load(struct inquiry *inquiry, const struct need *need)
{
    const struct load *load = need->load;
    struct finding *finding = add_finding(
        inquiry, "unexplained-load", SEVERITY_WARNING, moment_of_need(need),
        format("%s could not be loaded, and cudawhy cannot tell why", path_name(load->name)));
    finding->leaves_doubt = true;
    add_evidence(finding, "loader", or_else(load->error, "its error was never read"));
    add_evidence(finding, "asked by",
                 load->caller ? describe_file(load->caller->asker.file) : NULL);
    add_evidence(finding, "file", need->file ? describe_file(need->file) : NULL);
    const struct symbol *symbol = need->lack.record;
    if (need->lack.symbol && !load->error)
        add_evidence(finding, "lacks", need->lack.symbol);
    if (symbol && symbol->defined_in.count)
        add_evidence(finding, "defined in", symbol->defined_in.items[0]);
    add_evidence(finding, "replay", disagreement_over(load, need->replay));
    add_call_evidence(finding, "led to", need->symptom);
    list_add(&inquiry->explained_calls, need->symptom);
    finding->fix.summary = NEXT_STEP;
}

/* What tells a machine on which this call works from one on which it does not. */
static void add_gpu_facts(const struct inquiry *inquiry, struct finding *finding,
                          const struct call *failure)
{
    const struct process *process = inquiry->process;
    const struct object *driver = loaded_driver(process);
    struct list gpus = gpus_of(inquiry->model, process);
    int64_t built = failure->library ? cuda_built_with(inquiry, failure->library->asker.file) : 0;
    const char *visible = variable_at(process, "CUDA_VISIBLE_DEVICES", failure->moment);
    if (!driver)
        return;
    if (driver != failure->library)
        add_evidence(finding, "driver", describe_file(driver->asker.file));
    if (built && driver_cuda_of(process))
        add_evidence(finding, "built for",
                     format("CUDA %s; the %s",
                            built % 1000 ? cuda_release_text(built) : format("%ld", built / 1000),
                            describe_drivers_reach(inquiry)));
    add_evidence(finding, "cuInit", story_of(inquiry).start ? "succeeded" : NULL);
    EACH (const struct gpu, gpu, gpus)
        add_evidence(finding, "GPU", gpu->index < MOST_GPUS_SHOWN ? describe_gpu(gpu) : NULL);
    add_evidence(finding, "visible",
                 visible ? format("CUDA_VISIBLE_DEVICES=%s", shell_word(visible)) : NULL);
    add_evidence(finding, "machine", describe_host(&inquiry->model->trace->host));
}

static void report_statuses(struct inquiry *inquiry, const struct call *failure)
{
    struct finding *finding =
        add_finding(inquiry, "unexplained-status", SEVERITY_WARNING, failure->moment,
                    format("%s returned %s, and cudawhy cannot tell why", failure->function,
                           describe_status(failure->status)));
    finding->leaves_doubt = true;
    add_evidence(finding, "library",
                 failure->library ? describe_file(failure->library->asker.file) : NULL);
    const struct call *inner = failure_inside(inquiry, failure);
    add_evidence(finding, "cuDNN said", failure->message);
    add_call_evidence(finding, "inside", inner);
    size_t shown = 0;
    EACH (const struct call, call, inquiry->process->calls)
        if (call != failure && call != inner && call->status.code && !call->is_forwarded &&
            !status_is_routine(call->function, call->status) && shown++ < MOST_CALLS_SHOWN)
            add_call_evidence(
                finding, call->moment.order < failure->moment.order ? "before" : "after", call);
    add_gpu_facts(inquiry, finding, failure);
    finding->fix.summary = "where the same job works, trace it with `cudawhy -o good.jsonl`, and "
                           "compare with `cudawhy diff`; attach the trace if you report this";
}

static void judge_last_lookup(struct inquiry *inquiry)
{
    const struct step *last = last_failed_lookup(inquiry);
    if (!last)
        return;
    struct finding *finding = add_finding(inquiry, "unexplained-load", SEVERITY_WARNING,
                                          (struct moment){.time = last->event->time},
                                          format("%s was not found, and then the program failed",
                                                 or_else(last->event->name, "a function")));
    finding->leaves_doubt = true;
    add_evidence(finding, "loader", last->event->error);
    add_evidence(finding, "asked by",
                 last->object ? describe_file(last->object->asker.file) : NULL);
    finding->fix.summary = NEXT_STEP;
}

const struct file *newer_copy_in_environment(const struct inquiry *inquiry,
                                             const struct file *loaded)
{
    EACH (const struct file, file, inquiry->model->trace->files)
        if (loaded->version && file->version && is_in_environment(inquiry, file->package_root) &&
            equal(file->soname, loaded->soname) &&
            strverscmp(release_of(file), release_of(loaded)) > 0)
            return file;
    return NULL;
}

/* Frameworks and built-in runtimes ask for a version and give up, with no status that we see. */
static void judge_last_version_query(struct inquiry *inquiry)
{
    const struct call *query = NULL;
    const struct call *previous = NULL;
    bool tried_init = false;
    const struct object *answerer = NULL;
    EACH (const struct call, call, inquiry->process->calls) {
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
    const struct file *loaded = answerer->asker.file;
    const struct file *newer = newer_copy_in_environment(inquiry, loaded);
    bool gave_up_on_driver =
        equal(query->function, "cuDriverGetVersion") && !tried_init && !is_probe(query);
    if (!newer && !gave_up_on_driver)
        return;
    struct finding *finding = add_finding(
        inquiry, newer ? "library-shadowed" : "unexplained-status", SEVERITY_WARNING, query->moment,
        newer ? format("the program failed after asking for a version; it got %s %s, though its "
                       "environment has %s",
                       answerer->name, loaded->version, newer->version)
              : "the program failed after asking for the driver's version, which may be too old "
                "for it");
    finding->leaves_doubt = true;
    add_call_evidence(finding, "last call", query);
    struct shadowing shadowing = {.loaded = loaded,
                                  .needer = query->caller ? &query->caller->asker : NULL};
    list_add(&shadowing.better, newer);
    finding->library = answerer->name;
    finding->fix.summary = NEXT_STEP;
    if (newer)
        explain_shadowing(inquiry, finding, shadowing);
    else
        add_evidence(finding, "loaded", describe_file(loaded));
}

static bool is_failure_unaccounted_for(const struct inquiry *inquiry)
{
    EACH (const struct finding, finding, inquiry->findings)
        if (finding->severity == SEVERITY_CAUSE || finding->leaves_doubt)
            return false;
    return ending_is_failure(inquiry->process->ending);
}

void judge_leftovers(struct inquiry *inquiry)
{
    EACH (const struct need, need, inquiry->needs)
        if (need->harm != HARM_NONE && !need->is_explained)
            report_load(inquiry, need);
    EACH (const struct call, call, inquiry->process->calls) {
        if (is_open_failure(inquiry, call)) {
            report_statuses(inquiry, call);
            break;
        }
    }
    if (is_failure_unaccounted_for(inquiry))
        judge_last_lookup(inquiry);
    if (is_failure_unaccounted_for(inquiry))
        judge_last_version_query(inquiry);
}
