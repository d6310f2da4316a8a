/* What lies beneath NOT_INITIALIZED. cuDNN and cuBLAS give that one status whether the driver is
 * absent, a stub, too old or without a device, so these rules look at libcuda instead. */
#include "analysis/driver_init_state.h"

#include "base/quote.h"
#include "base/text.h"
#include "fixes/host_fixes.h"
#include "fixes/path_fixes.h"

static const struct file *real_driver_on_disk(const struct facts *facts)
{
    EACH (const struct file, file, facts->model->trace->files)
        if (is_in_family(file->path, FAMILY_DRIVER) && is_usable_copy(file))
            return file;
    return NULL;
}

static void report_missing(struct facts *facts, const struct driver_init_state *init,
                           const struct failed_load *failed, const struct file *in_wsl)
{
    struct finding *finding =
        add_driver_finding(facts, init, "driver-missing", time_of_failed_load(failed),
                           in_wsl ? "WSL's libcuda.so.1 is not on the search path"
                                  : "there is no NVIDIA driver here: libcuda.so.1 was not found");
    if (failed->requester)
        add_evidence(finding, "asked by", describe_file(failed->requester->file));
    add_evidence(finding, "searched", describe_search(facts, failed->requester));
    add_evidence(finding, "machine", describe_host(&facts->model->trace->host));
    EACH (const struct file, file, facts->model->trace->files) {
        if (!in_wsl && is_in_family(file->path, FAMILY_DRIVER) && !file->problem) {
            add_evidence(finding, "caution",
                         format("%s cannot stand in for the driver", file->path));
            break;
        }
    }
    finding->fix = in_wsl ? fix_by_adding_dir(facts,
                                              (struct fix_goal){.family = family_of(failed->wanted),
                                                                .failed = failed},
                                              path_dirname(in_wsl->path))
                          : fix_for_host(facts, LACKS_DRIVER_LIBRARY);
}

static bool has_damaged_driver(const struct facts *facts, const struct failed_load *failed)
{
    EACH (const struct file, file, facts->model->trace->files)
        if (equal(path_basename(file->path), failed->wanted) && file->problem && !file->real)
            return true;
    return failed->kind != FAILED_NOT_FOUND;
}

static void diagnose_unmet_failed_load(struct facts *facts, const struct driver_init_state *init)
{
    struct failed_load *chosen = NULL;
    EACH (struct failed_load, failed, facts->failed_loads) {
        if (!is_in_family(failed->wanted, FAMILY_DRIVER) ||
            (init->driver && !init->symptom &&
             !exit_status_is_failure(facts->process->exit_status)))
            continue;
        bool is_for_symptom =
            init->symptom && !init->driver && failed->load->when.order < init->symptom->when.order;
        bool is_asked_for =
            !failed->is_inherited && asks_for_the_gpu(facts, failed->load->caller) &&
            (!init->driver || failed->load->when.order > init->driver->mapped.order);
        if (is_for_symptom || (is_asked_for && !chosen))
            chosen = failed;
    }
    if (!chosen)
        return;
    const struct file *real = real_driver_on_disk(facts);
    bool is_in_wsl = real && starts_with(real->path, "/usr/lib/wsl/") && !init->driver;
    /* With a driver installed, this is an ordinary failed load for the other rules to explain. */
    if (has_damaged_driver(facts, chosen) || init->driver || (real && !is_in_wsl)) {
        chosen->impact = IMPACT_CERTAIN;
        chosen->symptom = init->driver ? NULL : init->symptom;
        return;
    }
    report_missing(facts, init, chosen, real);
    EACH (struct failed_load, failed, facts->failed_loads)
        failed->is_explained |= is_in_family(failed->wanted, FAMILY_DRIVER);
}

static bool diagnose_stub(struct facts *facts, const struct driver_init_state *init)
{
    const struct call *matching_call = call_with_status(init, CUDA_STUB_LIBRARY);
    const struct file *stub = init->driver->requester.file;
    if (!init->symptom || !matching_call)
        return false;
    struct finding *finding = add_driver_finding(
        facts, init, "driver-stub", matching_call->when,
        "the libcuda that was loaded is the toolkit's stub, which is only for linking");
    add_inner_call(finding, init, matching_call);
    add_evidence(finding, "loaded", describe_file(stub));
    bool is_link = stub->real && !equal(stub->real, stub->path);
    add_evidence(finding, "links to", is_link ? stub->real : NULL);
    struct fix_goal goal = {.family = family_of(init->driver->name)};
    finding->fix = fix_by_dropping_dir(facts, goal, path_dirname(stub->path));
    if (finding->fix.confidence != CONFIDENCE_CHECKED && is_link) {
        finding->fix = (struct fix){.summary = "remove the link that passes it off as the driver"};
        list_add(&finding->fix.commands, format("rm -- %s", shell_word(stub->path)));
    } else if (!finding->fix.summary) {
        finding->fix.summary =
            format("take %s out of the program's RPATH, LD_PRELOAD or /etc/ld.so.conf.d",
                   path_dirname(stub->path));
    }
    if (!real_driver_on_disk(facts)) {
        finding->fix.confidence = CONFIDENCE_SUGGESTED;
        add_evidence(finding, "also",
                     format("no real driver was found either: %s",
                            fix_for_host(facts, LACKS_DRIVER_LIBRARY).summary));
    }
    return true;
}

/* A tool that needs NVML alone, as nvidia-smi does, never comes to libcuda. */
static void diagnose_nvml(struct facts *facts, struct driver_init_state init)
{
    const struct call *last = list_last(&facts->process->calls);
    if (!last || last->status.table != STATUSES_NVML || !last->library ||
        !is_unexplained_call(facts, last) || !ended_soon_after(facts->process, last->when))
        return;
    init.driver = last->library;
    init.symptom = init.inner_failure = last;
    init.start = NULL;
    if (!diagnose_mismatch(facts, &init))
        diagnose_access(facts, &init);
}

static void excuse_the_driver(struct facts *facts)
{
    explain_driver_failures(facts);
    EACH (struct failed_load, failed, facts->failed_loads)
        failed->is_explained |= library_comes_with_the_driver(failed->wanted);
}

void diagnose_driver(struct facts *facts)
{
    const struct check *check = facts->model->trace->check;
    struct driver_init_state init = driver_init_state_of(facts);
    if (check && check->no_gpu && !init.start) {
        excuse_the_driver(facts);
        return;
    }
    diagnose_unmet_failed_load(facts, &init);
    /* A fault of the library comes before a lack of devices, which it may be the reason for. */
    if (init.driver && !diagnose_stub(facts, &init) && !diagnose_mismatch(facts, &init) &&
        !diagnose_too_old(facts, &init) && !diagnose_access(facts, &init) &&
        !diagnose_readiness(facts, &init))
        diagnose_device(facts, &init);
    diagnose_nvml(facts, init);
}
