/* Two packages that own the same files. The one installed last wrote them, and both stay listed. */
#include "analysis/facts.h"

#include "analysis/owners.h"
#include "base/requirements.h"
#include "base/text.h"
#include "fixes/installers.h"
#include "nvidia/frameworks.h"

struct conflict {
    const struct file *file;
    const struct package *writer, *rival;
};

static struct conflict conflict_over(const struct inquiry *inquiry, const struct file *file,
                                     const char *rival)
{
    return (struct conflict){file, owner_of(inquiry, file), rival_of(inquiry, file, rival)};
}

/* Removing either takes the shared files with it, so the one to keep is installed afresh. */
static struct fix fix_conflict(const struct inquiry *inquiry, struct conflict conflict,
                               const struct package *kept)
{
    const struct package *other = kept == conflict.rival ? conflict.writer : conflict.rival;
    struct fix fix = {.summary = format("remove both, and install only %s", kept->name)};
    struct list both = {0};
    list_add(&both, conflict.writer->name);
    list_add(&both, conflict.rival->name);
    if (is_wheel(kept) && is_wheel(other)) {
        list_add(&fix.commands,
                 installer_command(target_of_package(inquiry, kept), UNINSTALL, both));
    } else {
        fix.summary = format("remove %s's %s, and reinstall %s's %s", other->installer, other->name,
                             kept->installer, kept->name);
        list_add(&fix.commands, uninstall_command(inquiry, other));
    }
    list_add(&fix.commands, reinstall_command(inquiry, kept));
    return fix;
}

static void explain(const struct inquiry *inquiry, struct finding *finding,
                    struct conflict conflict, const struct package *kept)
{
    finding->code = "package-conflict";
    finding->summary =
        format("%s %s has overwritten the files of %s %s", conflict.writer->name,
               conflict.writer->version, conflict.rival->name, conflict.rival->version);
    finding->library = conflict.file->path;
    finding->suspect.file = conflict.file;
    add_evidence(finding, "such as", conflict.file->path);
    finding->fix = fix_conflict(inquiry, conflict, kept);
}

static bool would_cure(const struct suspect *suspect, struct conflict conflict)
{
    int rivals_cuda = cuda_major_of_package(conflict.rival->name);
    if (suspect->right_cuda)
        return rivals_cuda && (suspect->or_older ? rivals_cuda <= suspect->right_cuda
                                                 : rivals_cuda == suspect->right_cuda);
    if (suspect->floor)
        return compare_versions(conflict.rival->version, suspect->floor, FLOOR_PARTS) >= 0;
    return !family_of(conflict.file->path) ||
           compare_versions(conflict.rival->version, conflict.writer->version, ALL_PARTS) > 0;
}

bool blame_a_conflict(const struct inquiry *inquiry, struct finding *finding)
{
    const struct file *file = finding->suspect.file;
    EACH (const char, rival, file->rivals) {
        struct conflict conflict = conflict_over(inquiry, file, rival);
        if (!conflict.writer || !conflict.rival || !would_cure(&finding->suspect, conflict))
            continue;
        const char *consequence = finding->summary;
        finding->evidence = (struct list){0};
        explain(inquiry, finding, conflict, conflict.rival);
        add_evidence(finding, "led to", consequence);
        return true;
    }
    return false;
}

static bool is_reported(const struct inquiry *inquiry, struct conflict conflict)
{
    EACH (const struct finding, finding, inquiry->findings) {
        const struct file *file = finding->suspect.file;
        if (file && file->rivals.count &&
            is_one_of(finding->code, "package-conflict sublibrary-mismatch") &&
            (equal(file->package, conflict.writer->name) ||
             equal(file->package, conflict.rival->name)))
            return true;
    }
    return false;
}

static void judge_conflict(struct inquiry *inquiry, const struct object *object,
                           struct conflict conflict)
{
    const char *writer = conflict.writer->name;
    const char *rival = conflict.rival->name;
    bool lost_the_gpu = package_is_for_gpu(rival, writer) && !package_is_for_gpu(writer, rival) &&
                        !family_of(object->name);
    if (!lost_the_gpu && !package_is_for_gpu(writer, rival) && !family_of(object->name))
        return;
    struct finding *finding =
        add_finding(inquiry, "package-conflict", lost_the_gpu ? SEVERITY_CAUSE : SEVERITY_WARNING,
                    object->mapped, NULL);
    bool is_rival_wanted =
        strictest_demand(inquiry, rival).by && !strictest_demand(inquiry, writer).by;
    explain(inquiry, finding, conflict,
            lost_the_gpu || is_rival_wanted ? conflict.rival : conflict.writer);
    add_evidence(finding, "so",
                 lost_the_gpu ? "the build that was loaded cannot use the GPU"
                              : "removing or upgrading either one will break the other");
    finding->leaves_doubt = ending_is_crash(inquiry->process->ending);
}

void judge_conflicts(struct inquiry *inquiry)
{
    EACH (const struct object, object, inquiry->process->objects) {
        EACH (const char, rival, object->asker.file->rivals) {
            struct conflict conflict = conflict_over(inquiry, object->asker.file, rival);
            if (conflict.writer && conflict.rival && !is_reported(inquiry, conflict))
                judge_conflict(inquiry, object, conflict);
        }
    }
}
