#include "fixes/host_fixes.h"

#include "base/arena.h"
#include "base/text.h"
#include "fixes/installers.h"
#include "model/gpus.h"
#include "model/objects.h"

const char ASK_SLURM[] = "ask Slurm for a GPU, for example with `--gres=gpu:1`";

enum slurm slurm_job_of(const struct process *process)
{
    if (!variable_in(process->env, "SLURM_JOB_ID"))
        return SLURM_ABSENT;
    /* The first two list GPU indexes, so a value of 0 still means one GPU. */
    return variable_in(process->env, "SLURM_JOB_GPUS") ||
                   variable_in(process->env, "SLURM_STEP_GPUS") ||
                   leading_number(variable_in(process->env, "SLURM_GPUS_ON_NODE")) > 0
               ? SLURM_WITH_GPU
               : SLURM_WITHOUT_GPU;
}

const char *container_advice(const struct host *host)
{
    static const struct {
        const char *container, *advice;
    } runtimes[] = {
        {"docker", "start the container with `docker run --gpus all`"},
        {"podman", "start the container with `podman run --device nvidia.com/gpu=all`"},
        {"apptainer", "start the container with `apptainer exec --nv`"},
        {"enroot", "start the container with NVIDIA_VISIBLE_DEVICES=all and "
                   "NVIDIA_DRIVER_CAPABILITIES=compute,utility in its environment"},
        {"kubernetes", "ask for a GPU in the pod, with `resources.limits: {nvidia.com/gpu: 1}`"},
    };
    if (host->jetson && equal(host->container, "docker"))
        return "start the container with `docker run --runtime nvidia`";
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (equal(host->container, runtimes[i].container))
            return runtimes[i].advice;
    return NULL;
}

struct fix fix_on_host(const struct facts *facts, const char *summary, const char *commands)
{
    bool in_container = facts->model->trace->host.container;
    struct fix fix = {
        .summary = in_container ? format("on the host, and then restart the container: %s", summary)
                                : summary,
        .is_outside_the_image = true};
    LIST(const char) lines = split(commands, "\n");
    EACH (const char, line, lines)
        list_add(&fix.commands, format("%s%s", in_container ? "sudo " : sudo_for(facts), line));
    return fix;
}

static struct fix install_driver(const struct facts *facts)
{
    const struct host *host = &facts->model->trace->host;
    const char *distribution = host->container ? NULL : host->distribution;
    if (host->kernel_module)
        return (struct fix){.summary =
                                format("install the libcuda that matches the loaded kernel module, "
                                       "%s; it is in the driver's packages, not the CUDA toolkit's",
                                       host->kernel_module)};
    return fix_on_host(
        facts, "install NVIDIA's driver and reboot; no pip, conda or toolkit package contains it",
        contains(distribution, "ubuntu")   ? "ubuntu-drivers install"
        : contains(distribution, "debian") ? "apt-get install nvidia-driver libcuda1"
                                           : NULL);
}

static struct fix build_module(const struct facts *facts, const char *kernel)
{
    struct target system = system_target(facts);
    LIST(const char) headers = {0};
    list_add(
        &headers,
        format(system.installer == INSTALLER_APT ? "linux-headers-%s" : "kernel-devel-%s", kernel));
    struct fix fix = {.summary = format("kernel %s has no nvidia module: build it, or install the "
                                        "driver if it is not there, and reboot",
                                        kernel)};
    list_add(&fix.commands, installer_command(system, INSTALL, headers));
    list_add(&fix.commands, format("%sdkms autoinstall", sudo_for(facts)));
    return fix;
}

static struct fix fix_missing_device(const struct facts *facts)
{
    const struct host *host = &facts->model->trace->host;
    bool is_unbound = host_has_unbound_gpus(host);
    if (host->kernel_without_module)
        return build_module(facts, host->kernel_without_module);
    if (is_unbound && list_has_text(host->pci_drivers, "nouveau"))
        return fix_on_host(facts, "disable nouveau, rebuild the initramfs, and reboot",
                           "sh -c 'echo blacklist nouveau > /etc/modprobe.d/no-nouveau.conf'");
    if (host->kernel_module && is_unbound)
        return fix_on_host(facts,
                           "see why the kernel module rejected the GPU; a Blackwell GPU needs the "
                           "open module, and an old GPU needs an older driver",
                           "dmesg | grep NVRM");
    if (host->kernel_module)
        return fix_on_host(facts, "create the GPU's device nodes by running nvidia-smi as root",
                           "nvidia-smi");
    return fix_on_host(facts,
                       host->secure_boot
                           ? "load NVIDIA's kernel module; Secure Boot is on, so if its key is "
                             "rejected, enrol the key with mokutil"
                           : "load NVIDIA's kernel module; if that fails, reinstall the driver and "
                             "reboot",
                       "modprobe nvidia");
}

/* Unlike the other runtimes, enroot gives only `utility` by default. */
static bool leaves_out_compute(const struct host *host, const struct process *process)
{
    const char *capabilities = variable_in(process->env, "NVIDIA_DRIVER_CAPABILITIES");
    const char *devices = or_else(variable_in(process->env, "NVIDIA_VISIBLE_DEVICES"), "void");
    if (equal(host->container, "enroot") && equal(devices, "void"))
        return false;
    if (equal(host->container, "enroot") && !*or_else(capabilities, ""))
        return true;
    LIST(const char) given = split(capabilities, ",");
    return given.count && !list_has_text(given, "compute") && !list_has_text(given, "all");
}

/* Advice for a cause outside the driver's installation, such as a container or Slurm job that was
 * given no GPU. NULL if the driver itself must be installed or repaired. */
static const char *advice_for_environment(const struct facts *facts, enum missing_from_host missing)
{
    const struct host *host = &facts->model->trace->host;
    const struct object *driver = loaded_driver(facts->process);
    bool was_started_with_nv = driver && starts_with(driver->path, "/.singularity.d/");
    const char *for_container = was_started_with_nv ? NULL : container_advice(host);
    bool has_no_gpu =
        host->pci_gpus.is_set && !host->pci_gpus.number && !host->wsl && !host_shows_gpu(host);
    if (slurm_job_of(facts->process) == SLURM_WITHOUT_GPU)
        return for_container ? format("%s, and %s", ASK_SLURM, for_container) : ASK_SLURM;
    if (host->wsl_version == 1)
        return "WSL 1 has no GPU: in Windows, run `wsl --set-version DISTRIBUTION 2`";
    if (host_has_unbound_gpus(host) && list_has_text(host->pci_drivers, "vfio-pci"))
        return "the GPU is reserved for virtual machines: run in one, or unbind it from vfio-pci";
    if (for_container && missing == MISSING_DRIVER_LIBRARY && host_shows_gpu(host) &&
        !equal(host->container, "apptainer") && leaves_out_compute(host, facts->process))
        return "start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility; without "
               "`compute` it gets no libcuda";
    if (for_container && (host->wsl || !host_has_unbound_gpus(host)))
        return format("%s%s; do not install a driver inside it",
                      has_no_gpu ? "move to a host with an NVIDIA GPU and " : "", for_container);
    if (host->wsl)
        return "install or update NVIDIA's driver on Windows, and run `wsl --update` there; do not "
               "install a Linux driver";
    if (host->jetson)
        return "install JetPack, which includes the driver";
    if (!has_no_gpu)
        return NULL;
    /* A laptop's GPU disappears from the PCI bus when it is switched off. */
    return format("run it on a machine with an NVIDIA GPU, or tell the program to use the CPU%s",
                  missing == MISSING_DEVICE && host->other_displays
                      ? "; on a laptop that has one, enable it in the firmware or with prime-select"
                      : "");
}

struct fix fix_for_host(const struct facts *facts, enum missing_from_host missing)
{
    const char *advice = advice_for_environment(facts, missing);
    if (advice)
        return (struct fix){.summary = advice};
    bool has_module = facts->model->trace->host.kernel_module;
    return missing == MISSING_DEVICE || (has_module && facts->model->trace->host.container)
               ? fix_missing_device(facts)
               : install_driver(facts);
}
