/* What lies beneath NOT_INITIALIZED. cuDNN and cuBLAS give that one status whether the driver is
 * absent, a stub, too old or without a device, so these rules look at libcuda instead. */
#include "analysis/driver_init_state.h"

#include "base/quote.h"
#include "base/text.h"
#include "fixes/host_fixes.h"
#include "fixes/path_fixes.h"

static const struct file *real_driver_on_disk(const struct inquiry *inquiry)
{
    EACH (const struct file, file, inquiry->model->trace->files)
        if (is_in_family(file->path, FAMILY_DRIVER) && is_usable_copy(file))
            return file;
    return NULL;
}

static void report_missing(struct inquiry *inquiry, const struct driver_story *story,
                           const struct need *need, const struct file *in_wsl)
{
    struct finding *finding =
        add_driver_finding(inquiry, story, "driver-missing", moment_of_need(need),
                           in_wsl ? "WSL's libcuda.so.1 is not on the search path"
                                  : "there is no NVIDIA driver here: libcuda.so.1 was not found");
    if (need->asker)
        add_evidence(finding, "asked by", describe_file(need->asker->file));
    add_evidence(finding, "searched", describe_search(inquiry, need->asker));
    add_evidence(finding, "machine", describe_host(&inquiry->model->trace->host));
    EACH (const struct file, file, inquiry->model->trace->files) {
        if (!in_wsl && is_in_family(file->path, FAMILY_DRIVER) && !file->problem) {
            add_evidence(finding, "caution",
                         format("%s cannot stand in for the driver", file->path));
            break;
        }
    }
    finding->fix =
        in_wsl ? fix_by_adding_folder(inquiry,
                                      (struct aim){.family = family_of(need->wanted), .need = need},
                                      path_folder(in_wsl->path))
               : fix_for_host(inquiry, LACKS_DRIVER_LIBRARY);
}

static bool has_damaged_driver(const struct inquiry *inquiry, const struct need *need)
{
    EACH (const struct file, file, inquiry->model->trace->files)
        if (equal(path_name(file->path), need->wanted) && file->problem && !file->real)
            return true;
    return need->kind != NEED_NOT_FOUND;
}

static void judge_unmet_need(struct inquiry *inquiry, const struct driver_story *story)
{
    struct need *chosen = NULL;
    EACH (struct need, need, inquiry->needs) {
        if (!is_in_family(need->wanted, FAMILY_DRIVER) ||
            (story->driver && !story->symptom && !ending_is_failure(inquiry->process->ending)))
            continue;
        bool is_for_symptom = story->symptom && !story->driver &&
                              need->load->moment.order < story->symptom->moment.order;
        bool is_asked_for =
            !need->is_inherited && asks_for_the_gpu(inquiry, need->load->caller) &&
            (!story->driver || need->load->moment.order > story->driver->mapped.order);
        if (is_for_symptom || (is_asked_for && !chosen))
            chosen = need;
    }
    if (!chosen)
        return;
    const struct file *real = real_driver_on_disk(inquiry);
    bool is_in_wsl = real && starts_with(real->path, "/usr/lib/wsl/") && !story->driver;
    /* With a driver installed, this is an ordinary failed load for the other rules to explain. */
    if (has_damaged_driver(inquiry, chosen) || story->driver || (real && !is_in_wsl)) {
        chosen->harm = HARM_DONE;
        chosen->symptom = story->driver ? NULL : story->symptom;
        return;
    }
    report_missing(inquiry, story, chosen, real);
    EACH (struct need, need, inquiry->needs)
        need->is_explained |= is_in_family(need->wanted, FAMILY_DRIVER);
}

static bool judge_stub(struct inquiry *inquiry, const struct driver_story *story)
{
    const struct call *telltale = call_with_status(story, CUDA_STUB_LIBRARY);
    const struct file *stub = story->driver->asker.file;
    if (!story->symptom || !telltale)
        return false;
    struct finding *finding = add_driver_finding(
        inquiry, story, "driver-stub", telltale->moment,
        "the libcuda that was loaded is the toolkit's stub, which is only for linking");
    add_beneath(finding, story, telltale);
    add_evidence(finding, "loaded", describe_file(stub));
    bool is_link = stub->real && !equal(stub->real, stub->path);
    add_evidence(finding, "links to", is_link ? stub->real : NULL);
    struct aim aim = {.family = family_of(story->driver->name)};
    finding->fix = fix_by_dropping_folder(inquiry, aim, path_folder(stub->path));
    if (finding->fix.confidence != CONFIDENCE_CHECKED && is_link) {
        finding->fix = (struct fix){.summary = "remove the link that passes it off as the driver"};
        list_add(&finding->fix.commands, format("rm -- %s", shell_word(stub->path)));
    } else if (!finding->fix.summary) {
        finding->fix.summary =
            format("take %s out of the program's RPATH, LD_PRELOAD or /etc/ld.so.conf.d",
                   path_folder(stub->path));
    }
    if (!real_driver_on_disk(inquiry)) {
        finding->fix.confidence = CONFIDENCE_SUGGESTED;
        add_evidence(finding, "also",
                     format("no real driver was found either: %s",
                            fix_for_host(inquiry, LACKS_DRIVER_LIBRARY).summary));
    }
    return true;
}

/* A tool that needs NVML alone, as nvidia-smi does, never comes to libcuda. */
static void judge_nvml(struct inquiry *inquiry, struct driver_story story)
{
    const struct call *last = list_last(&inquiry->process->calls);
    if (!last || last->status.table != STATUSES_NVML || !last->library ||
        !is_open_failure(inquiry, last) || !ended_soon_after(inquiry->process, last->moment))
        return;
    story.driver = last->library;
    story.symptom = story.refusal = last;
    story.start = NULL;
    if (!judge_mismatch(inquiry, &story))
        judge_access(inquiry, &story);
}

static void excuse_the_driver(struct inquiry *inquiry)
{
    explain_driver_failures(inquiry);
    EACH (struct need, need, inquiry->needs)
        need->is_explained |= library_comes_with_the_driver(need->wanted);
}

void judge_driver(struct inquiry *inquiry)
{
    const struct check *check = inquiry->model->trace->check;
    struct driver_story story = story_of(inquiry);
    if (check && check->no_gpu && !story.start) {
        excuse_the_driver(inquiry);
        return;
    }
    judge_unmet_need(inquiry, &story);
    /* A fault of the library comes before a lack of devices, which it may be the reason for. */
    if (story.driver && !judge_stub(inquiry, &story) && !judge_mismatch(inquiry, &story) &&
        !judge_too_old(inquiry, &story) && !judge_access(inquiry, &story) &&
        !judge_readiness(inquiry, &story))
        judge_device(inquiry, &story);
    judge_nvml(inquiry, story);
}
