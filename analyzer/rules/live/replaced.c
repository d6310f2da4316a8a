/* A running process has libraries mapped whose files have since been replaced or deleted. */
#include "rules/rule.h"

#include "analysis/process_exit.h"
#include "base/text.h"
#include "findings/finding.h"
#include "nvidia/libraries.h"

enum { MAX_FILES_NAMED = 4 };

struct finding *diagnose_library_replaced(const struct facts *facts, const struct failure *failure)
{
    (void)failure;
    if (!facts->process->live)
        return NULL;
    LIST(const char) replaced = facts->process->live->replaced;
    LIST(const char) nvidia_files = {0};
    LIST(const char) others = {0};
    bool is_in_an_environment = false;
    EACH (const char, path, replaced) {
        list_add(family_of(path) ? &nvidia_files : &others, path);
        is_in_an_environment |= contains(path, "-packages/");
    }
    if (!replaced.count)
        return NULL;
    /* System updates routinely replace libc and similar libraries, which is only worth a note. */
    struct finding *finding = new_finding(
        facts, CODE_LIBRARY_REPLACED,
        nvidia_files.count || is_in_an_environment ? SEVERITY_WARNING : SEVERITY_NOTE,
        time_of_last_event(facts),
        format("%s been replaced or deleted since it was loaded",
               replaced.count == 1 ? format("%s has", path_basename(replaced.items[0]))
                                   : format("each of %zu libraries has", replaced.count)));
    list_add_all(&nvidia_files, others);
    for (size_t i = 0; i < nvidia_files.count && i < MAX_FILES_NAMED; i++)
        add_evidence(finding, i ? "" : "missing", nvidia_files.items[i]);
    finding->fix.summary = "restart the job; until then, anything that it loads or starts gets the "
                           "new files, which may not match the old ones";
    return finding;
}
