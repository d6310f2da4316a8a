/* A real driver that finds no GPU: there is none, a variable hides it, or it may not be opened. */
#include "analysis/driver_init_state.h"

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "fixes/host_fixes.h"
#include "fixes/installers.h"

static bool is_gpu_node(const char *path)
{
    return starts_with(path, "/dev/nvidia") && leading_number(path + sizeof "/dev/nvidia" - 1) >= 0;
}

static struct list closed_nodes(const struct host *host)
{
    struct list nodes = {0};
    list_add_all(&nodes, host->denied_nodes);
    list_add_all(&nodes, host->withheld_nodes);
    return nodes;
}

static int64_t count_open_gpus(const struct host *host)
{
    struct list closed = closed_nodes(host);
    int64_t count = host->gpu_nodes;
    EACH (const char, node, closed)
        count -= is_gpu_node(node);
    return count;
}

/* A scheduler keeps a job from the other jobs' GPUs, which does it no harm. */
static struct list nodes_in_the_way(const struct host *host)
{
    struct list closed = closed_nodes(host);
    struct list in_the_way = {0};
    EACH (const char, node, closed)
        list_add(&in_the_way, !is_gpu_node(node) || count_open_gpus(host) <= 0 ? node : NULL);
    return in_the_way;
}

static struct fix fix_access(const struct facts *facts, bool is_by_mode)
{
    const struct host *host = &facts->model->trace->host;
    struct fix fix = {.is_outside_the_image = true};
    if (!is_by_mode && slurm_job_of(facts->process) == SLURM_WITHOUT_GPU) {
        fix.summary = ASK_SLURM;
    } else if (!is_by_mode) {
        fix.summary = host->container && !equal(host->container, "apptainer")
                          ? "restart the container: it can lose its GPUs when the host's systemd "
                            "reloads"
                          : "run it in a job that was given a GPU, or allow the devices in its "
                            "cgroup, as with systemd's DeviceAllow";
    } else if (!host->node_group) {
        fix.summary = "have root open those nodes to you; NVreg_DeviceFileMode in /etc/modprobe.d "
                      "sets their mode";
    } else if (host->container && !equal(host->container, "apptainer")) {
        fix.summary = format("start the container with `--group-add %s`",
                             equal(host->container, "podman") ? "keep-groups" : host->node_group);
    } else {
        fix.summary = format("join the group %s, and log in again", host->node_group);
        list_add(&fix.commands, format("%susermod --append --groups=%s \"$(id -un)\"",
                                       sudo_for(facts), shell_word(host->node_group)));
    }
    return fix;
}

/* The status varies with the node and the driver, so any refusal will do. */
bool diagnose_access(struct facts *facts, const struct driver_init_state *init)
{
    const struct host *host = &facts->model->trace->host;
    struct list nodes = nodes_in_the_way(host);
    if (!init->symptom || !init->inner_failure || init->start || !nodes.count ||
        !host_shows_gpu(host) || facts->process->elsewhere)
        return false;
    bool is_by_mode = list_has_text(host->denied_nodes, nodes.items[0]);
    struct finding *finding =
        add_driver_finding(facts, init, "device-denied", init->inner_failure->when,
                           format("the GPU is there, but this %s may not open it",
                                  is_by_mode ? "user" : "job's cgroup"));
    add_inner_call(finding, init, init->inner_failure);
    add_evidence(finding, "closed", join(nodes, ", "));
    add_evidence(finding, "machine", describe_host(host));
    finding->fix = fix_access(facts, is_by_mode);
    return true;
}

/* CUDA stops reading the list at the first entry that names no GPU. */
static bool hides_every_gpu(const char *visible_devices, const struct host *host)
{
    if (!visible_devices || starts_with(visible_devices, "GPU-") ||
        starts_with(visible_devices, "MIG-") || starts_with(visible_devices, " "))
        return false;
    int index = leading_number(visible_devices);
    /* Where GPUs have no nodes to count, the status itself shows that there is no such one. */
    if (!host->gpu_nodes)
        return index < 0 || (index > 0 && host_shows_gpu(host));
    return index < 0 || index >= count_open_gpus(host);
}

static void report_hidden(struct facts *facts, const struct driver_init_state *init,
                          const struct call *no_device, const char *visible)
{
    struct finding *finding =
        add_driver_finding(facts, init, "device-hidden", no_device->when,
                           format("CUDA_VISIBLE_DEVICES=%s hides every GPU", shell_word(visible)));
    enum slurm slurm = slurm_job_of(facts->process);
    add_inner_call(finding, init, no_device);
    if (leading_number(visible) >= 0 && facts->model->trace->host.gpu_nodes)
        add_evidence(finding, "numbering",
                     format("this process can open %ld, which are counted from 0",
                            count_open_gpus(&facts->model->trace->host)));
    if (!equal(visible, variable_in(facts->process->env, "CUDA_VISIBLE_DEVICES"))) {
        finding->fix.summary = "remove the line of the program that sets it";
    } else if (slurm != SLURM_ABSENT) {
        /* Unsetting it could hand the job other people's GPUs. */
        finding->fix.summary = slurm == SLURM_WITH_GPU ? "leave it as Slurm sets it" : ASK_SLURM;
    } else {
        finding->fix.summary = "unset it";
        list_add(&finding->fix.settings, NEW(struct setting, "CUDA_VISIBLE_DEVICES", NULL));
    }
}

static void report_absent(struct facts *facts, const struct driver_init_state *init,
                          const struct call *no_device)
{
    const struct host *host = &facts->model->trace->host;
    /* The other values that ask for nothing bring no driver library either. */
    bool was_left_out = host->container && !equal(host->container, "apptainer") &&
                        host->kernel_module &&
                        equal(variable_in(facts->process->env, "NVIDIA_VISIBLE_DEVICES"), "none");
    struct finding *finding = add_driver_finding(
        facts, init, was_left_out ? "device-hidden" : "device-missing", no_device->when,
        was_left_out ? "NVIDIA_VISIBLE_DEVICES=none gave this container the driver, but no GPU"
                     : "the driver library is there, but it finds no GPU");
    add_inner_call(finding, init, no_device);
    add_evidence(finding, "driver", describe_file(init->driver->requester.file));
    add_evidence(finding, "machine", describe_host(host));
    finding->fix = fix_for_host(facts, LACKS_DEVICE);
    if (was_left_out)
        add_evidence(finding, "caution", "it is read only as the container starts");
}

void diagnose_device(struct facts *facts, const struct driver_init_state *init)
{
    const struct host *host = &facts->model->trace->host;
    const struct call *no_device = call_with_status(init, CUDA_NO_DEVICE);
    const struct call *count = call_with_value(init, "cuDeviceGetCount cudaGetDeviceCount");
    if (!no_device && count && count->value.number == 0)
        no_device = count;
    if (!no_device ||
        !(init->symptom || (no_device == count && asks_for_the_gpu(facts, count->caller))))
        return;
    const char *visible = variable_at(facts->process, "CUDA_VISIBLE_DEVICES", no_device->when);
    if (!host_shows_gpu(host))
        report_absent(facts, init, no_device);
    if (hides_every_gpu(visible, host))
        report_hidden(facts, init, no_device, visible);
}
