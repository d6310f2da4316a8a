/* The loader took a copy that does not work, ahead of one that would. */
#include "rules/rule.h"

#include "analysis/failed_load.h"
#include "analysis/libraries.h"
#include "base/text.h"
#include "findings/codes.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "findings/load_findings.h"
#include "fixes/shadowing.h"
#include "model/loads.h"
#include "model/provenance.h"

/* The library that needs the missing one may shadow a copy of itself that does not need it. */
struct finding *diagnose_wrong_dependent(const struct facts *facts, const struct failure *failure)
{
    const struct failed_load *failed = failure->load;
    for (const struct requester *link = failed->requester;
         link && list_has(failed->replay.mapped, link); link = link->needed_by) {
        const struct requester *above =
            link->needed_by ? link->needed_by : requester_of(failed->load);
        struct shadowing shadowing = {link->file, shadowed_copies(facts, above, link->file), above,
                                      failed};
        bool was_searched_for = link->needed_by || !contains(failed->load->name, "/");
        if (!was_searched_for || !shadowing.better.count ||
            fix_shadowing(facts, shadowing).confidence != CONFIDENCE_CHECKED)
            continue;
        struct finding *finding = new_finding(
            facts, CODE_LIBRARY_SHADOWED, severity_of(failed), time_of_failed_load(failed),
            format("the wrong copy of %s was found: it needs %s, which it cannot find",
                   title_of(link->file), path_basename(failed->wanted)));
        add_evidence(finding, "requested by", above ? describe_file(above->file) : NULL);
        explain_shadowing(facts, finding, shadowing);
        return finding;
    }
    return NULL;
}

/* cuDNN, NCCL and cuSPARSE keep one soname across several major versions of CUDA. */
static struct finding *report_copy_for_another_cuda(const struct facts *facts,
                                                    const struct finding *shallow,
                                                    const struct object *object)
{
    const struct file *file = object->requester.file;
    const struct suspect *suspect = &shallow->suspect;
    struct provenance provenance = provenance_of(facts->model, facts->process, object);
    LIST(const struct file) copies = shadowed_copies(facts, provenance.requester, file);
    struct shadowing shadowing = {.loaded = file, .dependent = provenance.requester};
    EACH (const struct file, copy, copies)
        if (copy->cuda_major && (suspect->or_older ? copy->cuda_major <= suspect->right_cuda
                                                   : copy->cuda_major == suspect->right_cuda))
            list_add(&shadowing.better, copy);
    if (!shadowing.better.count || contains(provenance.name, "/"))
        return NULL;
    struct finding *finding = new_refined_finding(shallow, CODE_LIBRARY_SHADOWED);
    finding->summary = format("the wrong copy of %s was loaded: it is for a different CUDA version",
                              title_of(file));

    explain_shadowing(facts, finding, shadowing);
    return finding;
}

struct finding *diagnose_copy_for_another_cuda(const struct facts *facts,
                                               const struct failure *failure)
{
    const struct finding *shallow = failure->finding;
    if (!shallow->suspect.right_cuda || code_has_flag(shallow->code, NAMES_THE_INSTALL_FAULT))
        return NULL;
    LIST(const struct object) parts = loaded_parts_of(facts, shallow->suspect.file);
    EACH (const struct object, part, parts) {
        struct finding *finding = report_copy_for_another_cuda(facts, shallow, part);
        if (finding)
            return finding;
    }
    return NULL;
}
