/* The toolkit's link-time stub of libcuda was loaded in place of the driver. */
#include "rules/rule.h"

#include "analysis/calls.h"
#include "analysis/driver_init_state.h"
#include "base/quote.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/driver_findings.h"
#include "findings/finding.h"
#include "fixes/host_fixes.h"
#include "fixes/path_fixes.h"
#include "nvidia/libraries.h"

struct finding *diagnose_driver_stub(const struct facts *facts, const struct failure *failure)
{
    const struct call *matching_call = call_with_status(facts->calls, CUDA_STUB_LIBRARY);
    const struct file *stub = facts->driver->requester.file;
    if (!failure->call || !matching_call)
        return NULL;
    struct finding *finding = new_driver_finding(
        facts, failure, CODE_DRIVER_STUB, matching_call->when,
        "the libcuda that was loaded is the toolkit's stub, which is only for linking");
    add_inner_call(finding, failure, matching_call);
    add_evidence(finding, "loaded", describe_file(stub));
    bool is_link = stub->real && !equal(stub->real, stub->path);
    add_evidence(finding, "links to", is_link ? stub->real : NULL);
    struct fix_goal goal = {.family = family_of(facts->driver->name)};
    finding->fix = fix_by_dropping_dir(facts, goal, path_dirname(stub->path));
    if (finding->fix.confidence != CONFIDENCE_CHECKED && is_link) {
        finding->fix =
            (struct fix){.summary = "remove the link that makes it look like the driver"};
        list_add(&finding->fix.commands, format("rm -- %s", shell_word(stub->path)));
    } else if (!finding->fix.summary) {
        finding->fix.summary =
            format("remove %s from the program's RPATH, LD_PRELOAD or /etc/ld.so.conf.d",
                   path_dirname(stub->path));
    }
    if (!real_driver_on_disk(facts)) {
        finding->fix.confidence = CONFIDENCE_SUGGESTED;
        add_evidence(finding, "also",
                     format("no real driver was found either: %s",
                            fix_for_host(facts, MISSING_DRIVER_LIBRARY).summary));
    }
    return finding;
}
