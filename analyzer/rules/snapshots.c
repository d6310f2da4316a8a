/* What a look at a running process shows, where no failure was there to be seen. */
#include "analysis/facts.h"

#include "analysis/driver_init_state.h"
#include "base/quote.h"
#include "base/text.h"
#include "fixes/host_fixes.h"
#include "fixes/shadowing.h"

enum { MAX_FILES_NAMED = 4 };

static void diagnose_replaced(struct facts *facts)
{
    struct list replaced = facts->process->live->replaced;
    struct list nvidias = {0};
    struct list others = {0};
    bool is_in_an_environment = false;
    EACH (const char, path, replaced) {
        list_add(family_of(path) ? &nvidias : &others, path);
        is_in_an_environment |= contains(path, "-packages/");
    }
    if (!replaced.count)
        return;
    /* A system's updates replace libc and its like under every process, and that is in order. */
    struct finding *finding = add_finding(
        facts, "library-replaced",
        nvidias.count || is_in_an_environment ? SEVERITY_WARNING : SEVERITY_NOTE,
        time_of_last_event(facts),
        format("%s been replaced or deleted since it was loaded",
               replaced.count == 1 ? format("%s has", path_basename(replaced.items[0]))
                                   : format("each of %zu libraries has", replaced.count)));
    list_add_all(&nvidias, others);
    for (size_t i = 0; i < nvidias.count && i < MAX_FILES_NAMED; i++)
        add_evidence(finding, i ? "" : "gone", nvidias.items[i]);
    finding->fix.summary = "restart the job; until then, whatever it loads or starts gets the new "
                           "files, which may not fit the old";
}

static bool has_a_finding_on(const struct facts *facts, const struct object *object)
{
    EACH (const struct finding, finding, facts->findings)
        if (finding->library && family_of(finding->library) == family_of(object->name) &&
            finding->severity != SEVERITY_NOTE)
            return true;
    return false;
}

static void diagnose_foreign_copies(struct facts *facts)
{
    EACH (const struct object, object, facts->process->objects) {
        const struct file *loaded = object->requester.file;
        const struct file *own = family_of(object->name) && !has_a_finding_on(facts, object)
                                     ? newer_copy_in_environment(facts, loaded)
                                     : NULL;
        if (!own || library_comes_with_the_driver(object->name))
            continue;
        struct finding *finding =
            add_finding(facts, "library-shadowed", SEVERITY_WARNING, object->mapped,
                        format("it runs on %s %s, though its environment has %s", title_of(loaded),
                               loaded->version, own->version));
        struct shadowing shadowing = {.loaded = loaded};
        list_add(&shadowing.better, own);
        finding->library = object->name;
        explain_shadowing(facts, finding, shadowing);
    }
}

/* Its parent or a sibling may be the one that works, but another rank's GPU is of no use to it. */
static bool job_holds_a_gpu(const struct facts *facts)
{
    const struct process *own = facts->process;
    EACH (const struct process, process, facts->model->processes)
        if (holds_a_gpu(process) && (process->ranks != own->ranks || process->rank == own->rank))
            return true;
    return false;
}

/* Otherwise the job's events say what it did with CUDA, and why. */
static bool has_an_unseen_past(const struct facts *facts)
{
    if (!facts->process->live->has_events)
        return true;
    EACH (const struct process, process, facts->model->processes)
        if (process->calls.count)
            return false;
    return had_cuda_already(facts->process) && !has_a_cause(facts) && !last_failed_lookup(facts);
}

static void diagnose_idle_gpu(struct facts *facts)
{
    const struct process *process = facts->process;
    const struct host *host = &facts->model->trace->host;
    const struct object *driver = loaded_driver(process);
    const char *visible = variable_in(process->env, "CUDA_VISIBLE_DEVICES");
    if (!has_an_unseen_past(facts) || !has_cuda_mapped(process) || job_holds_a_gpu(facts) ||
        diagnose_resting_mismatch(facts))
        return;
    struct finding *finding =
        add_finding(facts, "gpu-unused", SEVERITY_WARNING, time_of_last_event(facts),
                    "it has CUDA's libraries loaded but holds no GPU, so whatever it computes, it "
                    "computes on the CPU");
    finding->makes_verdict_unknown = true;
    add_evidence(finding, "driver", driver ? describe_file(driver->requester.file) : "not loaded");
    if (driver && kind_of_driver(driver->requester.file) == DRIVER_STUB)
        add_evidence(finding, "", "which is the toolkit's stub, and drives no GPU");
    add_evidence(finding, "visible",
                 visible ? format("CUDA_VISIBLE_DEVICES=%s", shell_word(visible)) : NULL);
    add_evidence(finding, "caution",
                 "it may be meant for the CPU, or not have come to the GPU yet");
    finding->fix = host_shows_gpu(host)
                       ? (struct fix){.summary = "to learn why, run `cudawhy check` in its "
                                                 "environment, or start it under cudawhy"}
                       : fix_for_host(facts, driver ? LACKS_DEVICE : LACKS_DRIVER_LIBRARY);
}

void diagnose_snapshot(struct facts *facts)
{
    if (!facts->process->live)
        return;
    diagnose_replaced(facts);
    diagnose_foreign_copies(facts);
    diagnose_idle_gpu(facts);
}
