#include "host/hardware.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "os/fs.h"

static const char SECURE_BOOT[] =
    "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";

/* A container may see only one of the two files. */
static const char *kernel_module_version(void)
{
    LIST(const char) words = split(or_else(first_line_of("/proc/driver/nvidia/version"),
                                           first_line_of("/sys/module/nvidia/version")),
                                   " ");
    EACH (const char, word, words)
        if (version_part(word, 0) > 100 && version_part(word, 1) >= 0)
            return word;
    return words.count ? "unknown" : NULL;
}

static void read_pci_bus(struct host *host)
{
    LIST(const char) devices = paths_matching("/sys/bus/pci/devices", "*");
    EACH (const char, device, devices) {
        const char *class = read_file(path_join(device, "class"), NULL);
        bool is_display = starts_with(class, "0x03");
        if (!is_display && !starts_with(class, "0x0680"))
            continue;
        bool is_nvidia = starts_with(read_file(path_join(device, "vendor"), NULL), "0x10de");
        if (is_display && is_nvidia)
            list_add(&host->pci_drivers,
                     path_basename(or_else(link_target(path_join(device, "driver")), "none")));
        host->other_displays += is_display && !is_nvidia;
        host->nvswitches += !is_display && is_nvidia;
    }
    host->pci_gpus =
        (struct optional){is_dir("/sys/bus/pci/devices"), (int64_t)host->pci_drivers.count};
}

/* getgrgid needs NSS, which a static program lacks. */
static const char *group_that_may_open(const char *node)
{
    struct stat status;
    if (stat(node, &status) != 0 || !status.st_gid || (~status.st_mode & (S_IRGRP | S_IWGRP)))
        return NULL;
    const char *number = format("%u", status.st_gid);
    LIST(const char) lines = split(read_file("/etc/group", NULL), "\n");
    EACH (const char, line, lines) {
        LIST(const char) fields = split(line, ":");
        if (equal(list_at(&fields, 2), number))
            return fields.items[0];
    }
    return number;
}

static void read_nodes(struct host *host)
{
    /* nvidiactl is not counted: libcuda, run as root, creates it even if there is no driver. */
    LIST(const char) nodes = paths_matching("/dev", "nvidia[0-9]*");
    host->gpu_nodes = (int64_t)nodes.count;
    list_add_all(&nodes, split("/dev/nvidiactl /dev/nvidia-uvm /dev/dxg /dev/nvmap", " "));
    EACH (const char, node, nodes) {
        /* access() also checks the device cgroup, which denies with EPERM instead of EACCES. */
        int error = access(node, R_OK | W_OK) == 0 ? 0 : errno;
        list_add(&host->denied_nodes, error == EACCES ? node : NULL);
        list_add(&host->withheld_nodes, error == EPERM ? node : NULL);
    }
    if (host->denied_nodes.count)
        host->node_group = group_that_may_open(host->denied_nodes.items[0]);
}

static void read_why_no_module(struct host *host, const char *kernel_release)
{
    size_t size = 0;
    const char *secure_boot = read_file(SECURE_BOOT, &size);
    /* Four bytes of attributes come before the value. */
    host->secure_boot = size == 5 && secure_boot[4] == 1;
    const char *modules =
        kernel_release ? read_file(format("/lib/modules/%s/modules.dep", kernel_release), NULL)
                       : NULL;
    /* Debian names the module nvidia-current.ko. Under any name it comes with a uvm module, which
     * no other driver has. */
    bool has_module = false;
    LIST(const char) lines = split(modules, "\n");
    EACH (const char, line, lines)
        has_module |=
            contains(line, "/nvidia.ko") || (contains(line, "/nvidia") && contains(line, "uvm.ko"));
    if (modules && !has_module)
        host->kernel_without_module = kernel_release;
}

void read_gpu_hardware(struct host *host, const char *kernel_release)
{
    host->kernel_module = kernel_module_version();
    read_pci_bus(host);
    read_nodes(host);
    if (!host->kernel_module) {
        host->hides_modules = host->gpu_nodes && !names_in("/sys/module").count;
        if (host->pci_gpus.number && !host->container)
            read_why_no_module(host, kernel_release);
        return;
    }
    /* A sandbox may hide all modules, so nvidia_uvm is known to be absent only if nvidia is
     * visible. */
    host->uvm_module =
        (struct optional){is_dir("/sys/module/nvidia"), is_dir("/sys/module/nvidia_uvm")};
    host->uvm_node = (struct optional){true, exists("/dev/nvidia-uvm")};
    int suspends = leading_number(read_file("/sys/power/suspend_stats/success", NULL));
    host->suspends = suspends > 0 ? suspends : 0;
}

bool was_changed_since_boot(const char *path)
{
    struct stat status;
    int uptime = leading_number(read_file("/proc/uptime", NULL));
    /* Uses ctime, because an installer sets mtime to when the package was built. */
    return uptime >= 0 && stat(path, &status) == 0 && status.st_ctime > time(NULL) - uptime;
}
