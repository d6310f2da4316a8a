/* A real driver that finds no GPU: there is none, or a variable hides it. */
#include "rules/driver_story.h"

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "rules/host_fixes.h"

/* CUDA stops reading the list at the first entry that names no GPU. */
static bool hides_every_gpu(const char *visible_devices, const struct host *host)
{
    if (!visible_devices || starts_with(visible_devices, "GPU-") ||
        starts_with(visible_devices, "MIG-"))
        return false;
    int index = leading_number(visible_devices);
    return index < 0 || (host->gpu_nodes && index >= host->gpu_nodes);
}

void judge_device(struct inquiry *inquiry, const struct driver_story *story)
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
