#include "findings/load_findings.h"

#include "analysis/failed_load.h"
#include "analysis/libraries.h"
#include "analysis/owners.h"
#include "analysis/replay_mismatch.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "model/programs.h"

enum severity severity_of(const struct failed_load *failed)
{
    return failed->impact == IMPACT_CERTAIN ? SEVERITY_CAUSE : SEVERITY_WARNING;
}

struct finding *new_load_finding(const struct facts *facts, const struct failed_load *failed,
                                 enum finding_code code, const char *summary)
{
    struct finding *finding =
        new_finding(facts, code, severity_of(failed), time_of_failed_load(failed), summary);
    const struct file *package = requesting_package_file(facts, failed);
    const struct file *requester = failed->requester ? failed->requester->file : NULL;
    if (package && package != requester)
        add_evidence(finding, "requested by",
                     format("probably %s %s: the call came through %s", package->package,
                            or_else(package->package_version, ""),
                            requester ? path_basename(requester->path) : "unknown code"));
    else if (requester && is_dlopen_proxy(requester) && equal(failed->wanted, failed->load->name))
        add_evidence(finding, "requested by",
                     requester == facts->search.program
                         ? requester->path
                         : format("%s, through %s", process_name(facts->process),
                                  path_basename(requester->path)));
    else if (requester)
        add_evidence(finding,
                     equal(failed->wanted, failed->load->name) ? "requested by" : "needed by",
                     describe_file(requester));
    if (requester && !equal(failed->wanted, failed->load->name) &&
        !equal(path_basename(requester->path), path_basename(failed->load->name)))
        add_evidence(finding, "loading", failed->load->name);
    if (!contains(failed->wanted, "/") && failed->kind == FAILED_NOT_FOUND)
        add_evidence(finding, "searched", describe_search(facts, failed->requester));
    return finding;
}

const char *name_of_load_requester(const struct facts *facts, const struct failed_load *failed)
{
    const struct file *package = requesting_package_file(facts, failed);
    bool is_guessed = package && (!failed->requester || package != failed->requester->file);
    return is_guessed ? package->package : name_of_requester(facts, failed->requester);
}

void cover_load(struct finding *finding, const struct failed_load *other)
{
    list_add(&finding->explains.loads, other);
    if (time_of_failed_load(other).order > finding->when.order)
        finding->when = time_of_failed_load(other);
}

void add_load_outcome(struct finding *finding, const struct failed_load *failed)
{
    finding->load = failed;
    finding->library = or_else(finding->library, failed->wanted);
    finding->makes_verdict_unknown = finding->severity != SEVERITY_CAUSE;
    add_call_evidence(finding, "led to", failed->symptom);

    if (!finding->explains.replay_mismatch)
        add_evidence(finding, "replay", replay_mismatch_of(failed->load, failed->replay));
    if (finding->severity != SEVERITY_CAUSE)
        add_evidence(finding, "caution", "the program may have expected this load to fail");
}
