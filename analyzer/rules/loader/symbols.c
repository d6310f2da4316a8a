/* Every file was found, and one lacks a symbol or a version that another needs. */
#include "analysis/unmet_imports.h"

#include "analysis/owners.h"
#include "analysis/releases.h"
#include "base/text.h"
#include "rules/loader/abi.h"

/* Such a symbol is not lacking; whoever needs it forgot to name its library. */
static bool is_only_out_of_scope(const struct lack *lack)
{
    return lack->record && lack->record->defined_in.count &&
           (!lack->library || list_has_text(lack->record->defined_in, lack->library->real));
}

static struct finding *judge_need(struct inquiry *inquiry, const struct need *need)
{
    const struct lack *lack = &need->lack;
    enum severity severity = severity_of(need);
    if (is_only_out_of_scope(lack))
        return NULL;
    /* Another build of a framework that merely lies on the disk shadows nothing. */
    const struct file *better = NULL;
    struct list copies = lack->library ? better_copies(inquiry, lack) : (struct list){0};
    EACH (const struct file, copy, copies)
        if (search_includes(&inquiry->search, lack->needer, path_folder(copy->path)) ||
            is_in_environment(inquiry, copy->package_root))
            better = copy;
    if (!better && is_another_build(inquiry, lack))
        return report_abi(inquiry, need);
    if (!lack->library || is_in_family(lack->library->path, FAMILY_DRIVER))
        return NULL;
    struct finding *finding = report_lack(inquiry, lack, need, severity, moment_of_need(need));
    /* Parts whose versions are not known prove the mix by not linking. */
    const struct file *needer = lack->needer->file;
    if (must_match_its_family(needer) && must_match_its_family(lack->library) &&
        family_of(needer->path) == family_of(lack->library->path))
        finding->code = "sublibrary-mismatch";
    return finding;
}

/* Libraries probe for optional functions, so only a look-up that the failure followed counts. */
static void judge_last_lookup(struct inquiry *inquiry)
{
    const struct step *step = last_failed_lookup(inquiry);
    if (!step || has_a_cause(inquiry))
        return;
    struct loaded loaded = loaded_before(inquiry->process, INT64_MAX);
    struct lack lack = lack_behind(inquiry, step->event->error, (struct replay){0}, &loaded);
    const struct family *family = lack.library ? family_of(lack.library->path) : NULL;
    if (!family || family->id == FAMILY_DRIVER || !lack.record || is_only_out_of_scope(&lack))
        return;
    /* A name that no copy and no header has may be a slip, or have gone with an older major. */
    const struct watched *known = watched_find(lack.symbol);
    if (!better_copies(inquiry, &lack).count &&
        (!known || family != family_of_api(known->api) ||
         (family->id == FAMILY_CUDNN && library_major(soname_of(lack.library)) >= 9)))
        return;
    if (step->object)
        lack.needer = &step->object->asker;
    report_lack(inquiry, &lack, NULL, SEVERITY_CAUSE, last_moment(inquiry));
}

void judge_symbols(struct inquiry *inquiry)
{
    EACH (struct need, need, inquiry->needs) {
        struct finding *finding =
            is_open(need) && need->lack.needer ? judge_need(inquiry, need) : NULL;
        if (finding)
            close_need(inquiry, need, finding);
    }
    judge_last_lookup(inquiry);
}
