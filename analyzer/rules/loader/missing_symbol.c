/* Every file was found, but one lacks a symbol or a symbol version that another needs. */
#include "rules/rule.h"

#include "analysis/failed_load.h"
#include "analysis/process_exit.h"
#include "analysis/unmet_imports.h"
#include "findings/load_findings.h"
#include "loader/disk.h"
#include "model/loads.h"
#include "nvidia/libraries.h"
#include "rules/loader/unmet_import.h"

struct finding *diagnose_missing_symbol(const struct facts *facts, const struct failure *failure)
{
    const struct failed_load *failed = failure->load;
    const struct unmet_import *unmet = &failed->unmet;
    if (!unmet->dependent || !unmet->library || is_only_out_of_scope(unmet) ||
        is_in_family(unmet->library->path, FAMILY_DRIVER))
        return NULL;
    return report_unmet_import(facts, unmet, failed, severity_of(failed),
                               time_of_failed_load(failed));
}

/* Libraries probe for optional functions, so a failed dlsym counts only if the process failed next.
 */
struct finding *diagnose_missing_function(const struct facts *facts, const struct failure *failure)
{
    (void)failure;
    const struct step *step = last_failed_lookup(facts);
    if (!step)
        return NULL;
    struct loaded loaded = loaded_before(facts->process, INT64_MAX);
    struct unmet_import unmet =
        unmet_import_of_error(facts, step->event->error, (struct replay){0}, &loaded);
    const struct family *family = unmet.library ? family_of(unmet.library->path) : NULL;
    if (!family || family->id == FAMILY_DRIVER || !unmet.record || is_only_out_of_scope(&unmet))
        return NULL;
    /* A name that no copy and no header has may be a typo, or belong to an older major version. */
    const struct watched *known = watched_find(unmet.symbol);
    if (!better_copies(facts, &unmet).count &&
        (!known || family != family_of_api(known->api) ||
         (family->id == FAMILY_CUDNN && library_major(soname_of(unmet.library)) >= 9)))
        return NULL;
    if (step->object)
        unmet.dependent = &step->object->requester;
    return report_unmet_import(facts, &unmet, NULL, SEVERITY_CAUSE, time_of_last_event(facts));
}
