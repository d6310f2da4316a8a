/* A running process uses an older copy of a library than its own Python environment has. */
#include "rules/rule.h"

#include "analysis/candidates.h"
#include "base/text.h"
#include "findings/conclusions.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "fixes/shadowing.h"
#include "nvidia/libraries.h"

static bool has_a_finding_on(const struct conclusions *so_far, const struct object *object)
{
    EACH (const struct finding, finding, so_far->findings)
        if (finding->library && family_of(finding->library) == family_of(object->name) &&
            finding->severity != SEVERITY_NOTE)
            return true;
    return false;
}

struct finding *diagnose_older_copy_in_use(const struct facts *facts, const struct failure *failure)
{
    const struct object *object = failure->library;
    if (!facts->process->live)
        return NULL;
    const struct file *loaded = object->requester.file;
    const struct file *own = family_of(object->name) && !has_a_finding_on(failure->so_far, object)
                                 ? newer_copy_in_environment(facts, loaded)
                                 : NULL;
    if (!own || library_comes_with_the_driver(object->name))
        return NULL;
    struct finding *finding =
        new_finding(facts, CODE_LIBRARY_SHADOWED, SEVERITY_WARNING, object->mapped,
                    format("it uses %s %s, though its environment has %s", title_of(loaded),
                           loaded->version, own->version));
    struct shadowing shadowing = {.loaded = loaded};
    list_add(&shadowing.better, own);
    finding->library = object->name;
    explain_shadowing(facts, finding, shadowing);
    return finding;
}
