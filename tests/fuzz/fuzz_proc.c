/* The input is a fake file system with files in /proc, /sys and /etc. Its file /loader is used as
 * the loader's output. */
#include "fuzz.h"

#include "fake_fs.h"
#include "host/hardware.h"
#include "host/host.h"
#include "host/loader_settings.h"
#include "os/fs.h"
#include "os/mounts.h"
#include "os/proc.h"

enum { PID = 7 };

static void read_process(void)
{
    const char *error = NULL;
    const struct running_process *process = read_running_process(PID, &error);
    REQUIRE(!process != !error);
    process_of_thread(PID);
    LIST(const char) descendants = descendants_of(PID);
    REQUIRE(descendants.count <= names_in("/proc").count);
    if (!process)
        return;
    REQUIRE(process->program && process->cwd && process->mappings.count);
    touch_all(process->argv), touch_all(process->env);
    EACH (const struct mapping, mapping, process->mappings)
        touch(mapping->path);
    EACH (const char, device, process->devices)
        REQUIRE(starts_with(device, "/dev/"));
}

static void read_mounts(void)
{
    size_t size = 0;
    char *text = read_file("/proc/self/mountinfo", &size);
    FILE *mountinfo = size ? fmemopen(text, size, "r") : NULL;
    if (!mountinfo)
        return;
    touch_all(remote_mount_points(mountinfo));
    fclose(mountinfo);
}

static void read_machine(void)
{
    struct host host = read_host();
    REQUIRE(!contains(host.kernel_module, " ") && !contains(host.distribution, "\""));
    REQUIRE(host.suspends >= 0 && host.pci_gpus.number == (int64_t)host.pci_drivers.count);
    touch(host.kernel_without_module), touch(host.node_group);
    was_changed_since_boot("/proc");

    parse_loader_debug(or_else(read_file("/loader", NULL), ""), &host);
    REQUIRE(host.system_dirs.count && !host.lib_token == !host.platform_token);
    touch(host.lib_token), touch(host.platform_token), touch_all(host.hwcaps);

    LIST(const char) dirs = read_configured_dirs();
    EACH (const char, dir, dirs)
        REQUIRE(exists(dir));
}

void fuzz(struct bytes input)
{
    fake_fs_load(input);
    read_process();
    read_mounts();
    read_machine();
}
