/* The library is installed, but under another file name than the one that was asked for. */
#include "rules/rule.h"

#include "analysis/candidates.h"
#include "base/quote.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "findings/load_findings.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"
#include "loader/search.h"

struct finding *diagnose_name_mismatch(const struct facts *facts, const struct failure *failure)
{
    const struct failed_load *failed = failure->load;
    const struct file *copy = find_copy_by_another_name(facts, failed);
    if (!copy)
        return NULL;
    const char *dir = path_dirname(copy->path);
    const char *link =
        path_join(contains(failed->wanted, "/") ? facts->search.cwd : dir,
                  expand_tokens(&facts->search,
                                failed->requester ? failed->requester->file : facts->search.program,
                                failed->wanted));
    struct finding *finding =
        new_load_finding(facts, failed, CODE_NAME_MISMATCH,
                         format("%s asks for %s, which is installed only as %s",
                                name_of_load_requester(facts, failed),
                                path_basename(failed->wanted), path_basename(copy->path)));
    add_evidence(finding, "found", describe_file(copy));
    finding->fix.summary = "add a link with that name";
    list_add(&finding->fix.commands, format("%sln -s -- %s %s", sudo_to_change(facts, link),
                                            shell_word(copy->path), shell_word(link)));
    /* A new link is not in ld.so.cache, so its directory has to be searched directly. */
    if (!contains(failed->wanted, "/") && !search_includes(&facts->search, failed->requester, dir))
        add_dir_to_fix(facts, &finding->fix, dir);
    return finding;
}
