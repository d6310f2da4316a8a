#include "fixes/driver_upgrade.h"

#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "nvidia/architectures.h"

const char *advise_driver_upgrade(const struct facts *facts, int64_t wanted,
                                  const char *older_builds)
{
    const struct host *host = &facts->model->trace->host;
    int branch = first_driver_for(wanted);
    return format("upgrade %s%s, or use builds for %s",
                  host->jetson      ? "JetPack"
                  : host->wsl       ? "the Windows driver"
                  : host->container ? "the host's driver"
                                    : "the driver",
                  branch && !host->jetson ? format(" to %d or newer", branch) : "",
                  or_else(older_builds, "an older CUDA"));
}

void explain_new_ptx(const struct facts *facts, struct finding *finding, const struct file *file,
                     int64_t wanted, int64_t driver_cuda)
{
    add_evidence(finding, "library", file ? describe_file(file) : NULL);
    finding->fix.summary = advise_driver_upgrade(
        facts, wanted,
        driver_cuda ? format("CUDA %s or older", cuda_release_text(driver_cuda)) : NULL);
}
