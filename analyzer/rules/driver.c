/* What lies beneath NOT_INITIALIZED. cuDNN and cuBLAS give that one status whether the driver is
 * absent, a stub, too old or without a device, so these rules look at libcuda instead. */
#include "rules/inquiry.h"

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "rules/host_fixes.h"
#include "rules/install_fixes.h"
#include "rules/path_fixes.h"

struct driver_story {
    struct list calls;           /* inherited ones too: CUDA remembers a failed start across fork */
    const struct object *driver; /* NULL if none was ever loaded */
    const struct call *symptom;  /* the program's failed attempt to start using the GPU */
};

static bool is_driver_call(const struct call *call)
{
    return call->watched && call->watched->api == API_DRIVER;
}

static bool could_be_the_drivers_fault(const struct call *call)
{
    return call->watched && call->watched->api != API_NVRTC &&
           !status_means_library_not_loaded(call->status) &&
           !status_means_mixed_releases(call->status);
}

static struct driver_story story_of(const struct inquiry *inquiry)
{
    struct driver_story story = {.calls = calls_with_inherited(inquiry->process)};
    EACH (const struct object, object, inquiry->process->objects)
        if (is_in_family(object->name, FAMILY_DRIVER))
            story.driver = object;
    EACH (const struct call, call, inquiry->process->calls)
        if (is_programs_failure(call) && could_be_the_drivers_fault(call) &&
            call->watched->role != ROLE_STATUS &&
            (!story.symptom || (is_driver_call(story.symptom) && !is_driver_call(call))))
            story.symptom = call;
    return story;
}

static const struct call *call_with_status(const struct driver_story *story, int code)
{
    EACH (const struct call, call, story->calls)
        if (call->status.code == code &&
            (call->status.table == STATUSES_DRIVER || call->status.table == STATUSES_RUNTIME))
            return call;
    return NULL;
}

static const struct call *call_with_value(const struct driver_story *story, const char *functions)
{
    EACH (const struct call, call, story->calls)
        if (call->value.is_set && is_one_of(call->function, functions))
            return call;
    return NULL;
}

/* A framework that reaches for the driver wants a GPU. cuBLASLt and its like only look. */
static bool asks_for_the_gpu(const struct inquiry *inquiry, const struct object *caller)
{
    const struct family *family = caller ? family_of(caller->name) : NULL;
    if (!family || family->id == FAMILY_RUNTIME)
        return true;
    return !family->probes_driver && ending_is_failure(inquiry->process->ending);
}

static void explain_driver_failures(struct inquiry *inquiry)
{
    EACH (const struct call, call, inquiry->process->calls)
        if (could_be_the_drivers_fault(call))
            list_add(&inquiry->explained_calls, call);
}

static struct finding *add_driver_finding(struct inquiry *inquiry, const struct driver_story *story,
                                          const char *code, struct moment moment,
                                          const char *summary)
{
    struct finding *finding = add_finding(
        inquiry, code, SEVERITY_CAUSE, story->symptom ? story->symptom->moment : moment, summary);
    add_call_evidence(finding, "symptom", story->symptom);
    /* PyTorch, for one, counts GPUs in any backward pass. */
    if (story->symptom && equal(story->symptom->function, "cudaGetDeviceCount"))
        add_evidence(
            finding, "caution",
            "if this job is meant to run on the CPU, this is harmless and any error is its own");
    explain_driver_failures(inquiry);
    return finding;
}

static void add_beneath(struct finding *finding, const struct driver_story *story,
                        const struct call *call)
{
    if (call != story->symptom)
        add_call_evidence(finding, "beneath", call);
}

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
    struct aim aim = {.family = family_of(story->driver->name), .need = NULL};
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

/* Most of cuDNN's parts do not say which CUDA they are for, but a sibling of theirs does. */
static int64_t built_for_cuda(const struct inquiry *inquiry, const struct file *file)
{
    EACH (const struct file, other, inquiry->model->trace->files)
        if (!file->cuda_major && other->cuda_major && is_in_family(file->path, FAMILY_CUDNN) &&
            is_in_family(other->path, FAMILY_CUDNN) && file->version &&
            equal(other->version, file->version) &&
            equal(path_folder(other->path), path_folder(file->path)))
            return other->cuda_major;
    return file->cuda_major;
}

static bool went_on_to_init(const struct driver_story *story, const struct object *caller)
{
    EACH (const struct call, call, story->calls)
        if (call->caller == caller && equal(call->function, "cuInit"))
            return true;
    return false;
}

/* The library whose built-in runtime asked the driver for its version and then gave up. */
static const struct object *too_new_for(const struct inquiry *inquiry,
                                        const struct driver_story *story, int64_t driver_cuda)
{
    EACH (const struct call, call, story->calls) {
        bool is_asking = equal(call->function, "cuDriverGetVersion") &&
                         (story->symptom || asks_for_the_gpu(inquiry, call->caller)) &&
                         !went_on_to_init(story, call->caller);
        const struct object *suspect = is_asking                                    ? call->caller
                                       : call->status.code && !is_driver_call(call) ? call->library
                                                                                    : NULL;
        bool is_involved =
            suspect && (!story->symptom || !story->symptom->library || !family_of(suspect->name) ||
                        is_driver_call(story->symptom) ||
                        family_of(suspect->name) == family_of(story->symptom->library->name));
        if (is_involved && (story->symptom || is_asking) && driver_cuda &&
            built_for_cuda(inquiry, suspect->asker.file) > driver_cuda / 1000)
            return suspect;
    }
    return NULL;
}

/* Swapping one wheel is right only if nothing else in the process is built for the newer CUDA. */
static void offer_older_cudnn(const struct inquiry *inquiry, const struct file *file,
                              int64_t driver_major, struct fix *fix)
{
    EACH (const struct object, object, inquiry->process->objects)
        if (object->asker.file->cuda_major > driver_major &&
            !is_in_family(object->name, FAMILY_CUDNN))
            return;
    if (!starts_with(file->package, "nvidia-cudnn-cu") || !file->package_version ||
        driver_major < 12)
        return;
    list_add(&fix->commands, uninstall_command(inquiry, file));
    list_add(&fix->commands, install_command(inquiry, file,
                                             format("nvidia-cudnn-cu%ld==%s", driver_major,
                                                    file->package_version)));
}

static bool judge_too_old(struct inquiry *inquiry, const struct driver_story *story)
{
    const struct file *driver = story->driver->asker.file;
    const struct call *answer = call_with_value(story, "cuDriverGetVersion");
    const struct call *refusal = call_with_status(story, CUDA_INSUFFICIENT_DRIVER);
    int64_t cuda = answer ? answer->value.number : driver->driver_cuda;
    const struct object *library = too_new_for(inquiry, story, cuda);
    if (!library && !(refusal && story->symptom))
        return false;
    const char *driver_name =
        format("driver%s%s", driver->version ? " " : "", or_else(driver->version, ""));
    const char *runs =
        cuda ? format("runs CUDA up to %ld.%ld", cuda / 1000, cuda % 1000 / 10) : "is older";
    int64_t wanted = library ? built_for_cuda(inquiry, library->asker.file) : 0;
    struct finding *finding = add_driver_finding(
        inquiry, story, "driver-too-old", story->driver->mapped,
        library
            ? format("%s was built for CUDA %ld, but the %s %s",
                     name_of_asker(inquiry, &library->asker), wanted, driver_name, runs)
            : format("the program was built for a newer CUDA, but the %s %s", driver_name, runs));
    add_beneath(finding, story, refusal ? refusal : answer);
    add_evidence(finding, "library", library ? describe_file(library->asker.file) : NULL);
    add_evidence(finding, "driver", describe_file(driver));
    const struct host *host = &inquiry->model->trace->host;
    add_evidence(finding, "also", host_shows_gpu(host) ? NULL : describe_host(host));
    int branch = driver_branch_for_cuda((int)wanted);
    finding->fix.summary = format("upgrade the %sdriver%s, or use builds for %s",
                                  host->wsl         ? "Windows "
                                  : host->container ? "host's "
                                                    : "",
                                  branch ? format(" to %d or newer", branch) : "",
                                  cuda ? format("CUDA %ld", cuda / 1000) : "an older CUDA");
    if (library)
        offer_older_cudnn(inquiry, library->asker.file, cuda / 1000, &finding->fix);
    return true;
}

/* CUDA stops reading the list at the first entry that names no GPU. */
static bool hides_every_gpu(const char *visible_devices, const struct host *host)
{
    if (!visible_devices || starts_with(visible_devices, "GPU-") ||
        starts_with(visible_devices, "MIG-"))
        return false;
    int index = leading_number(visible_devices);
    return index < 0 || (host->gpu_nodes && index >= host->gpu_nodes);
}

static void judge_device(struct inquiry *inquiry, struct driver_story *story)
{
    const struct host *host = &inquiry->model->trace->host;
    const struct call *no_device = call_with_status(story, CUDA_NO_DEVICE);
    const struct call *count = call_with_value(story, "cuDeviceGetCount cudaGetDeviceCount");
    if (!no_device && count && count->value.number == 0)
        no_device = count;
    if (!no_device ||
        !(story->symptom || (no_device == count && asks_for_the_gpu(inquiry, count->caller))))
        return;
    const char *visible = variable_at(inquiry->process, "CUDA_VISIBLE_DEVICES", no_device->moment);
    if (!host_shows_gpu(host)) {
        struct finding *finding =
            add_driver_finding(inquiry, story, "device-missing", no_device->moment,
                               "the driver library is there, but it finds no GPU");
        add_beneath(finding, story, no_device);
        add_evidence(finding, "driver", describe_file(story->driver->asker.file));
        add_evidence(finding, "machine", describe_host(host));
        finding->fix = fix_for_host(inquiry, LACKS_DEVICE);
    }
    if (hides_every_gpu(visible, host)) {
        struct finding *finding = add_driver_finding(
            inquiry, story, "device-hidden", no_device->moment,
            format("CUDA_VISIBLE_DEVICES=%s hides every GPU", shell_word(visible)));
        add_beneath(finding, story, no_device);
        bool was_inherited =
            equal(visible, variable_in(inquiry->process->env, "CUDA_VISIBLE_DEVICES"));
        finding->fix.summary =
            was_inherited ? "unset it" : "remove the line of the program that sets it";
        if (was_inherited)
            list_add(&finding->fix.settings, NEW(struct setting, "CUDA_VISIBLE_DEVICES", NULL));
    }
}

void judge_driver(struct inquiry *inquiry)
{
    struct driver_story story = story_of(inquiry);
    judge_unmet_need(inquiry, &story);
    if (story.driver && !judge_stub(inquiry, &story) && !judge_too_old(inquiry, &story))
        judge_device(inquiry, &story);
}
