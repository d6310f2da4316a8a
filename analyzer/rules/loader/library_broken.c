/* A file of the right name is there, and the loader cannot or will not use it. */
#include "rules/rule.h"

#include "analysis/candidates.h"
#include "analysis/owners.h"
#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "findings/conclusions.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "findings/load_findings.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"
#include "loader/disk.h"
#include "loader/errors.h"
#include "nvidia/libraries.h"

/* glibc's errors for a file that looks intact. `fix` is NULL where reinstalling cures it. */
static const struct loader_error {
    const char *words, *problem, *fix;
} loader_errors[] = {
    {"cannot enable executable stack",
     "it asks for an executable stack, which this system does not allow",
     "upgrade its package, or clear the flag with `patchelf --clear-execstack`"},
    {"static TLS block",
     "it was loaded too late, when no room was left for its thread-local storage",
     "load it before the other libraries"},
    {"failed to map segment", "it cannot be mapped into memory",
     "raise `ulimit -v`, or the job's memory limit"},
    {"cannot restore segment prot", "SELinux forbids its text relocations",
     "use a build without them, or have the file labelled textrel_shlib_t"},
    {"CPU ISA level is lower", "it needs a newer CPU than this one", "use a build for this CPU"},
    {"cannot dynamically load", "it is a program, not a library", NULL},
    {"only ET_DYN and ET_EXEC", "it is not a shared library", NULL},
    {"not page-aligned", "its segments are misaligned, which strip or patchelf can cause", NULL},
    {"not properly aligned", "its segments are misaligned, which strip or patchelf can cause",
     NULL},
    {"has no dynamic section", "it contains only debugging data", NULL},
    {"has no loadable segments", "it contains no code", NULL},
    {"ELF file ", "its ELF header is not supported on this system", NULL},
    {"invalid ELF header", "its ELF header is damaged", NULL},
    {"nonzero padding in e_ident", "its ELF header is damaged", NULL},
    {"unexpected reloc type", "its relocations are damaged, or too new for this glibc", NULL},
    {"unexpected PLT reloc type", "its relocations are damaged, or too new for this glibc", NULL},
    {"unsupported version", "its symbol version table is damaged", NULL},
    {"cannot be dlopen()ed", "it does not allow loading with dlopen", "link it into the program"},
};

static const struct loader_error *known_loader_error(const char *error)
{
    for (size_t i = 0; i < COUNT_OF(loader_errors); i++)
        if (contains(load_error_reason(error), loader_errors[i].words))
            return &loader_errors[i];
    return NULL;
}

static struct fix fix_by_using_other_copy(const struct facts *facts,
                                          const struct failed_load *failed, const struct file *file,
                                          struct finding *finding)
{
    const struct file *whole = find_whole_copy(facts, failed);
    if (!whole || contains(failed->wanted, "/"))
        return (struct fix){0};
    struct fix_goal goal = {.family = family_of(failed->wanted), .failed = failed, .loser = file};
    list_add(&goal.winners, whole);
    struct fix fixes[] = {fix_by_dropping_dir(facts, goal, path_dirname(file->path)),
                          fix_by_adding_dir(facts, goal, path_dirname(whole->path))};
    struct fix fix = best_fix(fixes, COUNT_OF(fixes));
    if (fix.confidence != CONFIDENCE_CHECKED)
        return (struct fix){0};
    add_evidence(finding, "usable copy", describe_file(whole));
    return fix;
}

static struct fix fix_damage(const struct facts *facts, const struct failed_load *failed,
                             const struct file *file, struct finding *finding)
{
    const struct package *owner = owner_of(facts, file);
    struct fix fix = {0};
    if (contains(file->problem, "Permission denied")) {
        fix.summary = "ask its owner for read permission";
        list_add(&fix.commands,
                 format("%schmod a+r -- %s", sudo_for(facts), shell_word(file->path)));
        return fix;
    }
    if (contains(file->problem, "noexec"))
        return (struct fix){
            .summary = "move the installation to a file system that is not mounted noexec"};
    const struct file *target = find_copy_by_another_name(facts, failed);
    if (contains(file->problem, "linker script"))
        return (struct fix){.summary =
                                format("make the program load %s",
                                       target ? soname_of(target) : "the name with its version")};
    if (!owner && target && contains(file->problem, "a link") &&
        equal(path_dirname(target->path), path_dirname(file->path))) {
        fix.summary = "recreate the link";
        list_add(&fix.commands,
                 format("%sln -sf -- %s %s", sudo_to_change(facts, file->path),
                        shell_word(or_else(target->real, target->path)), shell_word(file->path)));
        return fix;
    }
    /* Reinstalling a file that is built for another CPU would bring the same file back. */
    bool is_misplaced = file->passed_over && file->real && !file->differs_from_package;
    if (!owner || is_misplaced)
        fix = fix_by_using_other_copy(facts, failed, file, finding);
    if (fix.summary)
        return fix;
    if (!owner)
        return (struct fix){.summary =
                                contains(file->problem, "LFS")
                                    ? "run `git lfs pull` in its repository"
                                    : "reinstall whatever put that file there, or remove it"};
    fix.summary = format("reinstall %s", owner->name);
    list_add(&fix.commands, reinstall_command(facts, owner));
    return fix;
}

static struct fix fix_loader_error(const struct facts *facts, const struct failed_load *failed,
                                   const struct file *file, const struct loader_error *known)
{
    struct fix fix = {0};
    LIST(const struct file) files = {0};
    list_add(&files, file);
    /* The replay does not model thread-local storage. It only checks that the preload does no harm.
     */
    if (contains(known->words, "TLS"))
        fix = fix_by_preloading(facts, (struct fix_goal){.failed = failed}, files);
    if (fix.confidence != CONFIDENCE_CHECKED)
        fix = (struct fix){0};
    fix.confidence = CONFIDENCE_SUGGESTED;
    fix.summary = known->fix;
    return fix;
}

struct finding *diagnose_library_broken(const struct facts *facts, const struct failure *failure)
{
    const struct failed_load *failed = failure->load;
    const struct loader_error *known = failed->kind == FAILED_REFUSED && failed->file
                                           ? known_loader_error(failed->load->error)
                                           : NULL;
    const struct file *file = known ? failed->file : find_damaged_copy(facts, failed);
    if (!file)
        return NULL;
    struct finding *finding =
        new_load_finding(facts, failed, CODE_LIBRARY_BROKEN,
                         format("%s cannot be loaded: %s", path_basename(file->path),
                                known ? known->problem : file->problem));
    add_evidence(finding, "file", describe_file(file));
    add_evidence(finding, "loader", known ? load_error_reason(failed->load->error) : NULL);
    finding->fix = known && known->fix ? fix_loader_error(facts, failed, file, known)
                                       : fix_damage(facts, failed, file, finding);
    /* A memory limit or a noexec mount makes every library fail in the same way. */
    EACH (const struct failed_load, other, facts->failed_loads) {
        bool is_alike = known ? known->fix && !finding->fix.settings.count &&
                                    known_loader_error(other->load->error) == known
                              : contains(file->problem, "noexec") && other->file &&
                                    equal(other->file->problem, file->problem);
        if (is_unexplained_load(failure->so_far, other) && other->impact <= failed->impact &&
            is_alike)
            cover_load(finding, other);
    }
    return finding;
}
