/* A finding may blame a file that should never have been the one loaded. Then that is the cause. */
#include "analysis/facts.h"

#include "base/text.h"
#include "fixes/shadowing.h"

/* cuDNN, NCCL and cuSPARSE have one soname for several CUDA majors. */
static bool blame_a_copy_for_another_cuda(const struct facts *facts, struct finding *finding,
                                          const struct object *object)
{
    const struct file *file = object->requester.file;
    const struct suspect *suspect = &finding->suspect;
    if (!suspect->right_cuda)
        return false;
    struct provenance provenance = provenance_of(facts->model, facts->process, object);
    struct list copies = shadowed_copies(facts, provenance.requester, file);
    struct shadowing shadowing = {.loaded = file, .dependent = provenance.requester};
    EACH (const struct file, copy, copies)
        if (copy->cuda_major && (suspect->or_older ? copy->cuda_major <= suspect->right_cuda
                                                   : copy->cuda_major == suspect->right_cuda))
            list_add(&shadowing.better, copy);
    if (!shadowing.better.count || contains(provenance.name, "/"))
        return false;
    const char *consequence = finding->summary;
    finding->code = "library-shadowed";
    finding->summary =
        format("the wrong copy of %s was loaded: it is for another CUDA", title_of(file));
    finding->evidence = (struct list){0};
    explain_shadowing(facts, finding, shadowing);
    add_evidence(finding, "led to", consequence);
    return true;
}

void find_deeper_causes(struct facts *facts)
{
    EACH (struct finding, finding, facts->findings) {
        if (!finding->suspect.file || finding->severity == SEVERITY_NOTE ||
            blame_an_interposer(facts, finding) ||
            is_one_of(finding->code, "soname-mismatch sublibrary-mismatch"))
            continue;
        struct list parts = loaded_parts_of(facts, finding->suspect.file);
        bool is_settled = blame_a_conflict(facts, finding);
        EACH (const struct object, part, parts)
            is_settled = is_settled || blame_a_copy_for_another_cuda(facts, finding, part);
    }
}
