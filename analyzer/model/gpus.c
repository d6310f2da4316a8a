#include "model/gpus.h"

#include "base/arena.h"
#include "base/text.h"
#include "model/inherited.h"
#include "model/objects.h"
#include "nvidia/architectures.h"

enum { MAX_GPUS = 64, MAX_MAJOR = 99, MAX_MINOR = 9 };

/* What the driver told the program about one GPU. */
struct device_info {
    const char *name;
    struct optional major, minor, mode;
};

static void read_device_events(const struct process *process, struct device_info *by_device)
{
    EACH (const struct step, step, process->steps) {
        const struct event *event = step->event;
        if (event->type != EVENT_DEVICE || event->device < 0 || event->device >= MAX_GPUS)
            continue;
        struct device_info *info = &by_device[event->device];
        if (equal(event->name, "name"))
            info->name = event->text;
        if (equal(event->name, "major"))
            info->major = event->value;
        if (equal(event->name, "minor"))
            info->minor = event->value;
        if (equal(event->name, "mode"))
            info->mode = event->value;
    }
}

static int64_t capability_in(const struct device_info *info)
{
    int64_t major = info->major.number;
    int64_t minor = info->minor.number;
    bool is_valid = major > 0 && major <= MAX_MAJOR && minor >= 0 && minor <= MAX_MINOR;
    return is_valid && info->minor.is_set ? major * 10 + minor : 0;
}

LIST(struct gpu) gpus_of(const struct model *model, const struct process *process)
{
    struct device_info by_device[MAX_GPUS] = {0};
    LIST(struct gpu) gpus = {0};
    if (model->trace->gpus.count)
        return model->trace->gpus;
    for (; process; process = process->forked_from)
        read_device_events(process, by_device);
    for (int i = 0; i < MAX_GPUS; i++)
        if (by_device[i].name || capability_in(&by_device[i]))
            list_add(&gpus, NEW(struct gpu, i, by_device[i].name, capability_in(&by_device[i]), 0));
    return gpus;
}

LIST(struct gpu) gpus_seen(const struct model *model)
{
    LIST(struct gpu) gpus = model->trace->gpus;
    TABLE(struct gpu) seen = {0};
    EACH (const struct process, process, model->processes) {
        LIST(struct gpu) own = model->trace->gpus.count || !process->calls.count
                                   ? EMPTY_LIST
                                   : gpus_of(model, process);
        EACH (const struct gpu, gpu, own) {
            const char *key = format("%ld %s", gpu->index, describe_gpu(gpu));
            list_add(&gpus, table_get(&seen, key) ? NULL : gpu);
            table_set(&seen, key, gpu);
        }
    }
    return gpus;
}

static enum compute_mode mode_in(const struct device_info *info)
{
    /* By the value of CUcomputemode. 1 was exclusive to a thread, and 3 is to a process. */
    static const enum compute_mode modes[] = {MODE_SHARED, MODE_EXCLUSIVE, MODE_PROHIBITED,
                                              MODE_EXCLUSIVE};
    return info->mode.is_set && (uint64_t)info->mode.number < COUNT_OF(modes)
               ? modes[info->mode.number]
               : MODE_UNKNOWN;
}

enum compute_mode compute_mode_of(const struct process *process, struct optional device)
{
    struct device_info by_device[MAX_GPUS] = {0};
    for (; process; process = process->forked_from)
        read_device_events(process, by_device);
    if (device.is_set)
        return (uint64_t)device.number < MAX_GPUS ? mode_in(&by_device[device.number])
                                                  : MODE_UNKNOWN;
    for (int i = 1; i < MAX_GPUS; i++)
        if ((by_device[i].mode.is_set || capability_in(&by_device[i])) &&
            mode_in(&by_device[i]) != mode_in(&by_device[0]))
            return MODE_UNKNOWN;
    return mode_in(&by_device[0]);
}

const char *describe_memory(int64_t bytes)
{
    return format("%.1f GiB", (double)bytes / (1 << 30));
}

const char *describe_gpu(const struct gpu *gpu)
{
    LIST(const char) parts = {0};
    list_add(&parts, gpu->name);
    if (gpu->capability)
        list_add(&parts, format("compute capability %s", capability_text(gpu->capability)));
    list_add(&parts, gpu->memory ? describe_memory(gpu->memory) : NULL);
    return join(parts, ", ");
}

enum driver_kind kind_of_driver(const struct file *driver)
{
    const char *dir = format("%s/", path_dirname(or_else(driver->real, driver->path)));
    if (driver->imports_nothing && !driver->version)
        return DRIVER_STUB;
    if (starts_with(dir, "/usr/lib/wsl/"))
        return DRIVER_WSL;
    /* NVIDIA's container images keep cuda-compat in compat/lib.real. */
    return ends_with(dir, "compat/") || contains(dir, "/compat/lib") ||
                   starts_with(driver->package, "cuda-compat")
               ? DRIVER_COMPAT
               : DRIVER_REAL;
}

bool is_in_stubs_dir(const struct file *file)
{
    return equal(path_basename(path_dirname(or_else(file->real, file->path))), "stubs");
}

bool is_toolkits_stub(const struct file *driver)
{
    return kind_of_driver(driver) == DRIVER_STUB && is_in_stubs_dir(driver);
}

int64_t driver_cuda_of(const struct process *process)
{
    const struct object *driver = loaded_driver(process);
    LIST(struct call) calls = calls_with_inherited(process);
    EACH (const struct call, call, calls)
        if (call->value.is_set && equal(call->function, "cuDriverGetVersion"))
            return call->value.number;
    return driver ? driver->requester.file->driver_cuda : 0;
}

bool holds_a_gpu(const struct process *process)
{
    return process->live && process->live->devices.count && loaded_driver(process);
}

bool host_has_unbound_gpus(const struct host *host)
{
    return host->pci_drivers.count && !list_has_text(host->pci_drivers, "nvidia");
}

bool host_shows_gpu(const struct host *host)
{
    /* WSL and Jetson have no /dev/nvidiaN nodes. */
    if (host->wsl)
        return !host->wsl_gpu.is_set || host->wsl_gpu.number;
    return host->jetson || (host->gpu_nodes && (host->kernel_module || host->hides_modules) &&
                            !host_has_unbound_gpus(host));
}

static const char *describe_pci_bus(const struct host *host)
{
    LIST(const char) others = {0};
    EACH (const char, driver, host->pci_drivers)
        if (!equal(driver, "nvidia"))
            list_add_text_once(&others, equal(driver, "none") ? "no driver" : driver);
    if (!host->pci_gpus.number)
        return host->pci_gpus.is_set ? "no NVIDIA GPU on the PCI bus" : NULL;
    return format("NVIDIA GPUs on the PCI bus: %ld%s", host->pci_gpus.number,
                  others.count
                      ? format(" (%sbound to %s)", host_has_unbound_gpus(host) ? "" : "some ",
                               join(others, " or "))
                      : "");
}

const char *describe_host(const struct host *host)
{
    LIST(const char) parts = {0};
    if (host->is_unknown)
        return "not in the trace";
    if (host->container)
        list_add(&parts, format("inside a container (%s)", host->container));
    if (host->wsl) {
        list_add(&parts, host->wsl_version ? format("WSL %ld", host->wsl_version) : "WSL");
        list_add(&parts, host_shows_gpu(host) ? NULL : "no /dev/dxg");
    } else if (host->jetson) {
        list_add(&parts, "a Jetson");
    } else {
        list_add(&parts, describe_pci_bus(host));
        list_add(&parts, host->kernel_module ? format("kernel module %s", host->kernel_module)
                                             : "no nvidia kernel module");
        list_add(&parts, host->gpu_nodes ? format("/dev/nvidiaN nodes: %ld", host->gpu_nodes)
                                         : "no /dev/nvidiaN");
    }
    return join(parts, "; ");
}
