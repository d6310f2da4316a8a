/* A libcuda that is not the kernel module's. The status does not say why: an upgrade without a
 * reboot gives 803 or 804, as cuda-compat does, and a Linux driver inside WSL gives 100. */
#include "analysis/driver_init_state.h"

#include "analysis/owners.h"
#include "base/quote.h"
#include "base/requirements.h"
#include "base/text.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"

static const char CODE[] = "driver-mismatch";

static struct finding *add_mismatch(struct inquiry *inquiry, const struct driver_story *story,
                                    const char *summary)
{
    struct finding *finding =
        add_driver_finding(inquiry, story, CODE, story->driver->mapped, summary);
    add_beneath(finding, story, story->refusal);
    add_evidence(finding, "loaded", describe_file(story->driver->asker.file));
    return finding;
}

/* A checked change of variables that has `right` loaded instead, or else a NULL summary. */
static struct fix fix_by_loading(const struct inquiry *inquiry, const struct file *wrong,
                                 const struct file *right)
{
    struct aim aim = {.family = family_of(wrong->path), .loser = wrong};
    if (!right)
        return (struct fix){0};
    list_add(&aim.winners, right);
    struct fix fixes[] = {
        fix_by_dropping_preload(inquiry, aim, wrong),
        fix_by_dropping_folder(inquiry, aim, path_folder(wrong->path)),
        fix_by_adding_folder(inquiry, aim, path_folder(right->path)),
    };
    struct fix best = best_fix(fixes, sizeof fixes / sizeof *fixes);
    return best.confidence == CONFIDENCE_CHECKED ? best : (struct fix){0};
}

static const struct file *wsls_driver(const struct inquiry *inquiry)
{
    EACH (const struct file, file, inquiry->model->trace->files)
        if (equal(path_name(file->path), "libcuda.so.1") && !file->problem &&
            kind_of_driver(file) == DRIVER_WSL)
            return file;
    return NULL;
}

/* In a container WSL's own may lie anywhere, but only a Linux one is named after its release. */
static bool judge_linux_driver_in_wsl(struct inquiry *inquiry, const struct driver_story *story)
{
    const struct host *host = &inquiry->model->trace->host;
    const struct file *loaded = story->driver->asker.file;
    if (host->wsl_version == 1 || (host->container && !host_shows_gpu(host)) || story->start ||
        kind_of_driver(loaded) == DRIVER_WSL ||
        library_major(or_else(loaded->real, loaded->path)) < 100)
        return false;
    struct finding *finding = add_mismatch(
        inquiry, story, "a Linux driver was loaded inside WSL, where only Windows' own can work");
    const struct file *right = wsls_driver(inquiry);
    const struct package *owner = owner_of(inquiry, loaded);
    add_evidence(finding, "WSL's own", right ? right->path : NULL);
    add_evidence(finding, "machine", describe_host(host));
    finding->fix = fix_by_loading(inquiry, loaded, right);
    if (finding->fix.summary && !(owner && is_one_of(owner->installer, "dpkg rpm")))
        return true;
    finding->fix = (struct fix){.summary = "update the Windows driver, and remove the Linux one"};
    list_add(&finding->fix.commands, owner ? uninstall_command(inquiry, owner) : NULL);
    return true;
}

/* One that answers to the soname comes before one that has only its full version for a name. */
static const struct file *copy_for_the_module(const struct inquiry *inquiry,
                                              const struct object *loaded)
{
    const struct file *best = NULL;
    const char *module = inquiry->model->trace->host.kernel_module;
    EACH (const struct file, file, inquiry->model->trace->files)
        if (module && !file->problem && equal(file->version, module) &&
            equal(file->soname, loaded->name) &&
            (!best || equal(path_name(file->path), loaded->name)))
            best = file;
    return best;
}

static struct fix fix_stray_copy(const struct inquiry *inquiry, const struct file *loaded,
                                 const struct file *right)
{
    struct fix fix = fix_by_loading(inquiry, loaded, right);
    const struct package *owner = owner_of(inquiry, loaded);
    if (fix.summary)
        return fix;
    if (owner && kind_of_driver(loaded) == DRIVER_COMPAT) {
        fix.summary = "remove cuda-compat, so that the driver's own library is loaded";
        list_add(&fix.commands, uninstall_command(inquiry, owner));
    } else if (right && loaded->real && !equal(loaded->real, loaded->path)) {
        fix.summary = format("point the link at the right copy, and remove %s before ldconfig "
                             "points it back",
                             loaded->real);
        list_add(&fix.commands,
                 format("%sln -sfn -- %s %s", sudo_to_change(inquiry, loaded->path),
                        shell_word(or_else(right->real, right->path)), shell_word(loaded->path)));
        fix.is_outside_the_image = true;
    } else {
        fix = fix_by_dropping_folder(inquiry, (struct aim){.family = family_of(loaded->path)},
                                     path_folder(loaded->path));
        fix.summary = or_else(fix.summary,
                              format("take %s off the search path, in /etc/ld.so.conf.d if it is "
                                     "named there",
                                     path_folder(loaded->path)));
    }
    return fix;
}

static struct fix fix_two_releases(const struct host *host, const struct file *loaded)
{
    if (host->container)
        return (struct fix){
            .summary = loaded->package
                           ? format("take %s out of the image: the container's runtime supplies "
                                    "the driver",
                                    loaded->package)
                           : "reboot the host if its driver was upgraded; otherwise remove this "
                             "copy from the image"};
    return (struct fix){
        .summary = loaded->changed_since_boot
                       ? "reboot, so that the new kernel module is loaded"
                       : "reinstall the driver from one source, and reboot; its library has not "
                         "changed since the last boot, so a reboot alone may not do"};
}

static bool is_older_than_the_module(const struct host *host, const struct file *driver)
{
    return driver->version && leading_number(host->kernel_module) > 0 &&
           compare_versions(driver->version, host->kernel_module, ALL_PARTS) < 0;
}

/* A newer one may be cuda-compat at work, which a container's runtime puts in any folder. */
static bool cannot_serve_the_module(const struct host *host, const struct file *driver)
{
    return is_older_than_the_module(host, driver) ||
           (driver->version && leading_number(host->kernel_module) > 0 && !host->container &&
            !equal(driver->version, host->kernel_module) && kind_of_driver(driver) == DRIVER_REAL);
}

/* For a status that says nothing of versions. */
static bool versions_tell(const struct inquiry *inquiry, const struct driver_story *story)
{
    const struct host *host = &inquiry->model->trace->host;
    const struct file *loaded = story->driver->asker.file;
    const struct call *no_device = call_with_status(story, CUDA_NO_DEVICE);
    if (story->start || !no_device)
        return !story->start && is_older_than_the_module(host, loaded);
    return cannot_serve_the_module(host, loaded) && host_shows_gpu(host) &&
           !host->denied_nodes.count && !host->withheld_nodes.count &&
           !variable_at(inquiry->process, "CUDA_VISIBLE_DEVICES", no_device->moment);
}

static bool is_told_apart(const struct inquiry *inquiry, const struct driver_story *story)
{
    return call_with_status(story, CUDA_DRIVER_MISMATCH) ||
           call_with_status(story, CUDA_COMPAT_REFUSED) ||
           status_is_named(story->symptom->status, "NVML_ERROR_LIB_RM_VERSION_MISMATCH") ||
           versions_tell(inquiry, story);
}

static void report_mismatch(struct inquiry *inquiry, const struct driver_story *story)
{
    const struct host *host = &inquiry->model->trace->host;
    const struct file *loaded = story->driver->asker.file;
    const struct file *right = copy_for_the_module(inquiry, story->driver);
    bool is_compat = kind_of_driver(loaded) == DRIVER_COMPAT;
    const char *what = format("%s%s%s", is_compat ? "cuda-compat's libcuda" : story->driver->name,
                              loaded->version ? " " : "", or_else(loaded->version, ""));
    struct finding *finding = add_mismatch(
        inquiry, story,
        is_compat && call_with_status(story, CUDA_COMPAT_REFUSED)
            ? format("%s was loaded, and this GPU does not allow forward compatibility", what)
            : format("%s does not match the kernel module%s", what,
                     host->kernel_module ? format(", which is %s", host->kernel_module) : ""));
    add_evidence(finding, "right copy", right ? right->path : NULL);
    if (!right && !is_compat && !host->container && loaded->changed_since_boot)
        add_evidence(finding, "installed", "after the machine was last started");
    /* An upgrade may leave the old library behind, which the next boot makes the wrong one. */
    bool awaits_reboot = !is_compat && !host->container && loaded->changed_since_boot &&
                         !is_older_than_the_module(host, loaded) && right &&
                         equal(path_folder(right->path), path_folder(loaded->path));
    finding->fix = (right || is_compat) && !awaits_reboot ? fix_stray_copy(inquiry, loaded, right)
                                                          : fix_two_releases(host, loaded);
}

bool judge_mismatch(struct inquiry *inquiry, const struct driver_story *story)
{
    const struct host *host = &inquiry->model->trace->host;
    const char *version = story->driver->asker.file->version;
    if (!story->symptom)
        return false;
    if (host->wsl)
        return judge_linux_driver_in_wsl(inquiry, story);
    /* With equal versions, the mismatch is in some part that we do not see. */
    if (!is_told_apart(inquiry, story) || (version && equal(version, host->kernel_module)))
        return false;
    report_mismatch(inquiry, story);
    return true;
}

bool judge_resting_mismatch(struct inquiry *inquiry)
{
    const struct host *host = &inquiry->model->trace->host;
    struct driver_story story = story_of(inquiry);
    if (story.driver && host->wsl)
        return judge_linux_driver_in_wsl(inquiry, &story);
    if (!story.driver || !cannot_serve_the_module(host, story.driver->asker.file))
        return false;
    report_mismatch(inquiry, &story);
    /* The copy on disk may well be the right one by now. */
    if (list_has_text(inquiry->process->live->replaced, story.driver->path))
        ((struct finding *)list_last(&inquiry->findings))->fix = (struct fix){
            .summary = "restart the job, which still has the library from before an upgrade"};
    return true;
}
