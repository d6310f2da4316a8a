/* One family's parts from different releases. Every load may succeed; each file's version tells. */
#include "rules/rule.h"

#include "analysis/failed_load.h"
#include "analysis/owners.h"
#include "analysis/releases.h"
#include "base/text.h"
#include "findings/conclusions.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"
#include "fixes/shadowing.h"
#include "loader/disk.h"
#include "model/exit_status.h"
#include "nvidia/libraries.h"
#include "nvidia/statuses.h"

/* The files of one family and major that a process loaded, or tried to. */
struct set {
    const struct family *family;
    int major;
    const struct file *front;
    struct list parts;
    const struct failed_load *refused; /* the loader would not link one part against the others */
    const struct call *symptom;        /* the library itself reported a mix */
    struct event_time when;
};

static bool belongs(const struct set *set, const struct file *file)
{
    const char *name = soname_of(file);
    return family_of(name) == set->family && library_major(name) == set->major;
}

static void add_part(struct set *set, const struct file *file)
{
    if (file && belongs(set, file) && must_match_its_family(file))
        list_add_once(&set->parts, file);
}

static void add_refused_parts(struct set *set, const struct failed_load *failed)
{
    EACH (const struct requester, requester, failed->replay.mapped)
        add_part(set, requester->file);
    set->refused = failed;
}

/* A stray part fails for want of its own siblings, while the front's lie ready beside it. */
static void add_stranded_part(const struct facts *facts, struct set *set,
                              const struct failed_load *failed)
{
    const struct file *stray = failed->requester ? failed->requester->file : NULL;
    if (!set->front || !stray || !belongs(set, stray) || !must_match_its_family(stray) ||
        family_of(failed->wanted) != set->family || equal(failed->wanted, failed->load->name))
        return;
    const struct file *sibling =
        disk_file(facts->search.disk, path_join(path_dirname(set->front->path), failed->wanted));
    if (!sibling || !sibling->version || !stray->version ||
        equal(release_of(sibling), release_of(stray)))
        return;
    add_part(set, sibling);
    add_part(set, stray);
    set->refused = failed;
}

static struct set gather(const struct facts *facts, const struct failure *failure)
{
    struct set set = {.family = failure->family, .major = failure->major};
    EACH (const struct object, object, facts->process->objects) {
        if (!belongs(&set, object->requester.file))
            continue;
        if (!set.front && is_cudnn_dispatcher(object->name))
            set.front = object->requester.file;
        add_part(&set, object->requester.file);
        set.when = object->mapped;
    }
    EACH (const struct failed_load, failed, facts->failed_loads) {
        if (failed->kind == FAILED_REFUSED && failed->file && belongs(&set, failed->file) &&
            !set.refused && !is_load_explained(failure->so_far, failed))
            add_refused_parts(&set, failed);
        if (failed->kind == FAILED_NOT_FOUND && !set.refused &&
            !is_load_explained(failure->so_far, failed))
            add_stranded_part(facts, &set, failed);
    }
    EACH (const struct call, call, facts->process->calls)
        if (!set.symptom && status_means_mixed_releases(call->status) && !call->is_forwarded &&
            call->library && belongs(&set, call->library->requester.file))
            set.symptom = call;
    return set;
}

/* The release that was meant: the front's if any part has it, else that of the first part. */
static const struct file *home_part(const struct set *set)
{
    const struct file *home = NULL;
    EACH (const struct file, part, set->parts) {
        if (part->version && set->front && equal(release_of(part), release_of(set->front)))
            return part;
        if (part->version && !home)
            home = part;
    }
    return home;
}

static const struct file *odd_part(const struct set *set, const struct file *home)
{
    const struct file *unknown = NULL;
    EACH (const struct file, part, set->parts) {
        if (part->version && !equal(release_of(part), release_of(home)))
            return part;
        if (!part->version && (!unknown || part->differs_from_package))
            unknown = part;
    }
    /* Some parts carry no version. One of those is to blame only if the library says so. */
    return set->symptom ? unknown : NULL;
}

static struct fix fix_mix(const struct facts *facts, const struct set *set, const struct file *home,
                          const struct file *odd)
{
    struct fix_goal goal = {.family = set->family, .failed = set->refused};
    const char *home_dir = path_dirname(home->path);
    const char *odd_dir = path_dirname(odd->path);
    if (!equal(home_dir, odd_dir)) {
        struct fix fixes[] = {
            fix_by_dropping_preload(facts, goal, odd), fix_by_dropping_preload(facts, goal, home),
            fix_by_dropping_dir(facts, goal, odd_dir), fix_by_dropping_dir(facts, goal, home_dir),
            fix_by_adding_dir(facts, goal, home_dir),  fix_by_adding_dir(facts, goal, odd_dir),
        };
        fixes[4].summary =
            format("%s, so that only %s is seen", or_else(fixes[4].summary, ""), home->version);
        fixes[5].summary = format("%s, so that only %s is seen", or_else(fixes[5].summary, ""),
                                  or_else(odd->version, "that release"));
        for (size_t i = 0; i < sizeof fixes / sizeof *fixes; i++)
            if (fixes[i].confidence == CONFIDENCE_CHECKED)
                return fixes[i];
    }
    struct fix fix = {.summary = format("make every part of %s in %s come from one release",
                                        set->family->title, home_dir)};
    if (!home->package)
        return fix;
    /* The home release names this part without shipping it, so any other copy gets picked up. */
    if (library_is_optional(odd->path) && odd->version && !equal(home_dir, odd_dir)) {
        fix.summary = format("move %s to %s, which has that part too", home->package, odd->version);
        list_add(&fix.commands,
                 install_command(facts, owner_of(facts, home),
                                 format("%s==%s.*", home->package, release_of(odd))));
        return fix;
    }
    fix.summary =
        format("reinstall %s, so that every part is from %s", home->package, home->version);
    if (odd->package && !equal(odd->package, home->package) &&
        equal(odd->package_root, home->package_root))
        list_add(&fix.commands, uninstall_command(facts, owner_of(facts, odd)));
    list_add(&fix.commands, reinstall_command(facts, owner_of(facts, home)));
    return fix;
}

static struct finding *report_mix(const struct facts *facts, const struct set *set,
                                  const struct file *home, const struct file *odd)
{
    bool refusal_mattered = set->refused && set->refused->impact == IMPACT_CERTAIN;
    struct event_time when = set->symptom   ? set->symptom->when
                             : set->refused ? time_of_failed_load(set->refused)
                                            : set->when;
    bool had_impact = set->symptom || refusal_mattered;
    struct finding *finding = new_finding(
        facts, CODE_SUBLIBRARY_MISMATCH, had_impact ? SEVERITY_CAUSE : SEVERITY_WARNING, when,
        format("%s is a mix of releases: %s is %s, but %s is %s", set->family->title,
               path_basename(odd->path), or_else(odd->version, "from another release"),
               path_basename(home->path), home->version));
    finding->library = soname_of(odd);
    finding->suspect.file = odd;
    add_evidence(finding, "odd one", describe_file(odd));
    if (odd->real && !equal(path_dirname(odd->real), path_dirname(odd->path)))
        add_evidence(finding, "links to", odd->real);
    add_evidence(finding, "found by", how_it_was_found(facts, odd, set->refused));
    add_evidence(finding, "used with", describe_file(home));
    add_evidence(finding, "loader", set->refused ? set->refused->load->error : NULL);
    add_call_evidence(finding, "led to", set->symptom);
    finding->fix = fix_mix(facts, set, home, odd);
    finding->makes_verdict_unknown = exit_status_is_crash(facts->process->exit_status) ||
                                     (set->refused && set->refused->impact != IMPACT_NONE);
    if (had_impact)
        cover_calls_from(finding, set->refused ? set->refused->load->when : when);
    EACH (const struct failed_load, failed, facts->failed_loads)
        if (failed == set->refused ||
            (failed->kind == FAILED_REFUSED && failed->file && belongs(set, failed->file)))
            list_add(&finding->explains.loads, failed);
    return finding;
}

struct finding *diagnose_sublibrary_mismatch(const struct facts *facts,
                                             const struct failure *failure)
{
    struct set set = gather(facts, failure);
    const struct file *home = home_part(&set);
    const struct file *odd = home ? odd_part(&set, home) : NULL;
    if (odd)
        return report_mix(facts, &set, home, odd);
    if (!home || !set.front || !set.front->version ||
        equal(release_of(set.front), release_of(home)))
        return NULL;
    struct finding *note =
        new_finding(facts, CODE_SUBLIBRARY_MISMATCH, SEVERITY_NOTE, set.when,
                    format("cuDNN's front library is %s and the rest is %s, which cuDNN accepts",
                           set.front->version, home->version));
    add_evidence(note, "front", describe_file(set.front));
    add_evidence(note, "rest", describe_file(home));
    note->fix.summary = "none is needed";
    return note;
}
