/* The library is installed, but under another file name than the one that was asked for. */
#include "rules/rule.h"

#include "analysis/candidates.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "findings/load_findings.h"
#include "fixes/link_fixes.h"
#include "nvidia/libraries.h"

struct finding *diagnose_name_mismatch(const struct facts *facts, const struct failure *failure)
{
    const struct failed_load *failed = failure->load;
    const struct file *copy = find_copy_by_another_name(facts, failed);
    if (!copy || (!library_is_renamed(copy->path) && is_of_another_release(facts, failed, copy)))
        return NULL;
    struct finding *finding = new_load_finding(
        facts, failed, CODE_NAME_MISMATCH,
        format("%s asks for %s, which is %s as %s", name_of_load_requester(facts, failed),
               path_basename(failed->wanted),
               library_is_renamed(copy->path) ? "bundled" : "installed only",
               path_basename(copy->path)));
    add_evidence(finding, "found", describe_file(copy));
    finding->fix = fix_by_linking(facts, failed, copy);
    return finding;
}
