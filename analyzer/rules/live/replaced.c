/* A running process has libraries mapped whose files have since been replaced or deleted. */
#include "rules/rule.h"

#include "analysis/exit_behaviour.h"
#include "base/text.h"
#include "findings/finding.h"
#include "nvidia/libraries.h"

enum { MAX_FILES_NAMED = 4 };

struct finding *diagnose_library_replaced(const struct facts *facts, const struct failure *failure)
{
    (void)failure;
    if (!facts->process->live)
        return NULL;
    struct list replaced = facts->process->live->replaced;
    struct list nvidias = {0};
    struct list others = {0};
    bool is_in_an_environment = false;
    EACH (const char, path, replaced) {
        list_add(family_of(path) ? &nvidias : &others, path);
        is_in_an_environment |= contains(path, "-packages/");
    }
    if (!replaced.count)
        return NULL;
    /* A system's updates replace libc and its like under every process, and that is in order. */
    struct finding *finding = new_finding(
        facts, CODE_LIBRARY_REPLACED,
        nvidias.count || is_in_an_environment ? SEVERITY_WARNING : SEVERITY_NOTE,
        time_of_last_event(facts),
        format("%s been replaced or deleted since it was loaded",
               replaced.count == 1 ? format("%s has", path_basename(replaced.items[0]))
                                   : format("each of %zu libraries has", replaced.count)));
    list_add_all(&nvidias, others);
    for (size_t i = 0; i < nvidias.count && i < MAX_FILES_NAMED; i++)
        add_evidence(finding, i ? "" : "gone", nvidias.items[i]);
    finding->fix.summary = "restart the job; until then, whatever it loads or starts gets the new "
                           "files, which may not fit the old";
    return finding;
}
