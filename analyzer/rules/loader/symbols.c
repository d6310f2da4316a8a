/* Every file was found, and one lacks a symbol or a version that another needs. */
#include "analysis/unmet_imports.h"

#include "analysis/owners.h"
#include "analysis/releases.h"
#include "base/text.h"
#include "rules/loader/abi.h"

/* Such a symbol is not lacking; whoever needs it forgot to name its library. */
static bool is_only_out_of_scope(const struct unmet_import *unmet)
{
    return unmet->record && unmet->record->defined_in.count &&
           (!unmet->library || list_has_text(unmet->record->defined_in, unmet->library->real));
}

static struct finding *diagnose_failed_load(struct facts *facts, const struct failed_load *failed)
{
    const struct unmet_import *unmet = &failed->unmet;
    enum severity severity = severity_of(failed);
    if (is_only_out_of_scope(unmet))
        return NULL;
    /* Another build of a framework that merely lies on the disk shadows nothing. */
    const struct file *better = NULL;
    struct list copies = unmet->library ? better_copies(facts, unmet) : (struct list){0};
    EACH (const struct file, copy, copies)
        if (search_includes(&facts->search, unmet->dependent, path_dirname(copy->path)) ||
            is_in_environment(facts, copy->package_root))
            better = copy;
    if (!better && is_another_build(facts, unmet))
        return report_abi(facts, failed);
    if (!unmet->library || is_in_family(unmet->library->path, FAMILY_DRIVER))
        return NULL;
    struct finding *finding =
        report_unmet_import(facts, unmet, failed, severity, time_of_failed_load(failed));
    /* Parts whose versions are not known prove the mix by not linking. */
    const struct file *dependent = unmet->dependent->file;
    if (must_match_its_family(dependent) && must_match_its_family(unmet->library) &&
        family_of(dependent->path) == family_of(unmet->library->path))
        finding->code = "sublibrary-mismatch";
    return finding;
}

/* Libraries probe for optional functions, so only a look-up that the failure followed counts. */
static void diagnose_last_lookup(struct facts *facts)
{
    const struct step *step = last_failed_lookup(facts);
    if (!step || has_a_cause(facts))
        return;
    struct loaded loaded = loaded_before(facts->process, INT64_MAX);
    struct unmet_import unmet =
        unmet_import_of_error(facts, step->event->error, (struct replay){0}, &loaded);
    const struct family *family = unmet.library ? family_of(unmet.library->path) : NULL;
    if (!family || family->id == FAMILY_DRIVER || !unmet.record || is_only_out_of_scope(&unmet))
        return;
    /* A name that no copy and no header has may be a slip, or have gone with an older major. */
    const struct watched *known = watched_find(unmet.symbol);
    if (!better_copies(facts, &unmet).count &&
        (!known || family != family_of_api(known->api) ||
         (family->id == FAMILY_CUDNN && library_major(soname_of(unmet.library)) >= 9)))
        return;
    if (step->object)
        unmet.dependent = &step->object->requester;
    report_unmet_import(facts, &unmet, NULL, SEVERITY_CAUSE, time_of_last_event(facts));
}

void diagnose_symbols(struct facts *facts)
{
    EACH (struct failed_load, failed, facts->failed_loads) {
        struct finding *finding = is_unexplained(failed) && failed->unmet.dependent
                                      ? diagnose_failed_load(facts, failed)
                                      : NULL;
        if (finding)
            mark_explained(facts, failed, finding);
    }
    diagnose_last_lookup(facts);
}
