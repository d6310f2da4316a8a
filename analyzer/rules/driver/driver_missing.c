/* No driver is installed. cuDNN and cuBLAS then return NOT_INITIALIZED, as they do for every other
 * fault of the driver, so the rules in this directory look at libcuda instead. */
#include "rules/rule.h"

#include "analysis/driver_init_state.h"
#include "analysis/failed_load.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "fixes/host_fixes.h"
#include "fixes/path_fixes.h"
#include "model/gpus.h"
#include "nvidia/libraries.h"

struct finding *diagnose_driver_missing(const struct facts *facts, const struct failure *failure)
{
    const struct failed_load *failed = failure->load;
    /* Any other driver on disk would have made this an ordinary failed load. */
    const struct file *in_wsl = real_driver_on_disk(facts);
    struct finding *finding =
        new_driver_finding(facts, failure, CODE_DRIVER_MISSING, time_of_failed_load(failed),
                           in_wsl ? "WSL's libcuda.so.1 is not on the search path"
                                  : "there is no NVIDIA driver here: libcuda.so.1 was not found");
    if (failed->requester)
        add_evidence(finding, "requested by", describe_file(failed->requester->file));
    add_evidence(finding, "searched", describe_search(facts, failed->requester));
    add_evidence(finding, "machine", describe_host(&facts->model->trace->host));
    EACH (const struct file, file, facts->model->trace->files) {
        if (!in_wsl && is_in_family(file->path, FAMILY_DRIVER) && !file->problem) {
            add_evidence(finding, "caution", format("%s cannot replace the driver", file->path));
            break;
        }
    }
    finding->fix = in_wsl ? fix_by_adding_dir(facts,
                                              (struct fix_goal){.family = family_of(failed->wanted),
                                                                .failed = failed},
                                              path_dirname(in_wsl->path))
                          : fix_for_host(facts, MISSING_DRIVER_LIBRARY);
    return finding;
}
