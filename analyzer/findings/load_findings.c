#include "findings/load_findings.h"

#include "analysis/owners.h"
#include "base/text.h"

struct finding *add_failed_load_finding(struct facts *facts, const struct failed_load *failed,
                                        const char *code, const char *summary)
{
    struct finding *finding =
        add_finding(facts, code, severity_of(failed), time_of_failed_load(failed), summary);
    const struct file *package = requesting_package_file(facts, failed);
    const struct file *requester = failed->requester ? failed->requester->file : NULL;
    if (package && package != requester)
        add_evidence(finding, "asked by",
                     format("%s %s, it seems: the call came through %s", package->package,
                            or_else(package->package_version, ""),
                            requester ? path_basename(requester->path) : "unknown code"));
    else if (requester && is_dlopen_proxy(requester) && equal(failed->wanted, failed->load->name))
        add_evidence(finding, "asked by",
                     requester == facts->search.program
                         ? requester->path
                         : format("%s, through %s", process_name(facts->process),
                                  path_basename(requester->path)));
    else if (requester)
        add_evidence(finding, equal(failed->wanted, failed->load->name) ? "asked by" : "needed by",
                     describe_file(requester));
    if (requester && !equal(failed->wanted, failed->load->name) &&
        !equal(path_basename(requester->path), path_basename(failed->load->name)))
        add_evidence(finding, "loading", failed->load->name);
    if (!contains(failed->wanted, "/") && failed->kind == FAILED_NOT_FOUND)
        add_evidence(finding, "searched", describe_search(facts, failed->requester));
    return finding;
}

const char *who_asks(const struct facts *facts, const struct failed_load *failed)
{
    const struct file *package = requesting_package_file(facts, failed);
    bool is_guessed = package && (!failed->requester || package != failed->requester->file);
    return is_guessed ? package->package : name_of_requester(facts, failed->requester);
}

void fold_into(struct finding *finding, struct failed_load *other)
{
    other->is_explained = true;
    if (time_of_failed_load(other).order > finding->when.order)
        finding->when = time_of_failed_load(other);
}
