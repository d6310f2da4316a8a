#include "findings/load_findings.h"

#include "analysis/owners.h"
#include "base/text.h"

struct finding *add_need_finding(struct inquiry *inquiry, const struct need *need, const char *code,
                                 const char *summary)
{
    struct finding *finding =
        add_finding(inquiry, code, severity_of(need), moment_of_need(need), summary);
    const struct file *package = package_behind(inquiry, need);
    const struct file *asker = need->asker ? need->asker->file : NULL;
    if (package && package != asker)
        add_evidence(finding, "asked by",
                     format("%s %s, it seems: the call came through %s", package->package,
                            or_else(package->package_version, ""),
                            asker ? path_name(asker->path) : "unknown code"));
    else if (asker && is_go_between(asker) && equal(need->wanted, need->load->name))
        add_evidence(
            finding, "asked by",
            asker == inquiry->search.program
                ? asker->path
                : format("%s, through %s", process_name(inquiry->process), path_name(asker->path)));
    else if (asker)
        add_evidence(finding, equal(need->wanted, need->load->name) ? "asked by" : "needed by",
                     describe_file(asker));
    if (asker && !equal(need->wanted, need->load->name) &&
        !equal(path_name(asker->path), path_name(need->load->name)))
        add_evidence(finding, "loading", need->load->name);
    if (!contains(need->wanted, "/") && need->kind == NEED_NOT_FOUND)
        add_evidence(finding, "searched", describe_search(inquiry, need->asker));
    return finding;
}

const char *who_asks(const struct inquiry *inquiry, const struct need *need)
{
    const struct file *package = package_behind(inquiry, need);
    bool is_guessed = package && (!need->asker || package != need->asker->file);
    return is_guessed ? package->package : name_of_asker(inquiry, need->asker);
}

void fold_into(struct finding *finding, struct need *other)
{
    other->is_explained = true;
    if (moment_of_need(other).order > finding->moment.order)
        finding->moment = moment_of_need(other);
}
