/* One family's parts from different releases. Every load may succeed; each file's version tells. */
#include "analysis/facts.h"

#include "analysis/owners.h"
#include "analysis/releases.h"
#include "base/text.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"
#include "fixes/shadowing.h"

/* The files of one family and major that a process loaded, or tried to. */
struct set {
    const struct family *family;
    int major;
    const struct file *front;
    struct list parts;
    struct need *refused;       /* the loader would not link one part against the others */
    const struct call *symptom; /* the library itself reported a mix */
    struct moment moment;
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

static void add_refused_parts(struct set *set, struct need *need)
{
    EACH (const struct asker, asker, need->replay.mapped)
        add_part(set, asker->file);
    set->refused = need;
}

/* A stray part fails for want of its own siblings, while the front's lie ready beside it. */
static void add_stranded_part(const struct inquiry *inquiry, struct set *set, struct need *need)
{
    const struct file *stray = need->asker ? need->asker->file : NULL;
    if (!set->front || !stray || !belongs(set, stray) || !must_match_its_family(stray) ||
        family_of(need->wanted) != set->family || equal(need->wanted, need->load->name))
        return;
    const struct file *sibling =
        disk_file(inquiry->search.disk, path_join(path_folder(set->front->path), need->wanted));
    if (!sibling || !sibling->version || !stray->version ||
        equal(release_of(sibling), release_of(stray)))
        return;
    add_part(set, sibling);
    add_part(set, stray);
    set->refused = need;
}

static struct set gather(const struct inquiry *inquiry, const struct family *family, int major)
{
    struct set set = {.family = family, .major = major};
    EACH (const struct object, object, inquiry->process->objects) {
        if (!belongs(&set, object->asker.file))
            continue;
        if (!set.front && is_cudnn_front(object->name))
            set.front = object->asker.file;
        add_part(&set, object->asker.file);
        set.moment = object->mapped;
    }
    EACH (struct need, need, inquiry->needs) {
        if (need->kind == NEED_REFUSED && need->file && belongs(&set, need->file) && !set.refused &&
            !need->is_explained)
            add_refused_parts(&set, need);
        if (need->kind == NEED_NOT_FOUND && !set.refused && !need->is_explained)
            add_stranded_part(inquiry, &set, need);
    }
    EACH (const struct call, call, inquiry->process->calls)
        if (!set.symptom && status_means_mixed_releases(call->status) && !call->is_forwarded &&
            call->library && belongs(&set, call->library->asker.file))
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

static struct fix fix_mix(const struct inquiry *inquiry, const struct set *set,
                          const struct file *home, const struct file *odd)
{
    struct aim aim = {.family = set->family, .need = set->refused};
    const char *home_folder = path_folder(home->path);
    const char *odd_folder = path_folder(odd->path);
    if (!equal(home_folder, odd_folder)) {
        struct fix fixes[] = {
            fix_by_dropping_preload(inquiry, aim, odd),
            fix_by_dropping_preload(inquiry, aim, home),
            fix_by_dropping_folder(inquiry, aim, odd_folder),
            fix_by_dropping_folder(inquiry, aim, home_folder),
            fix_by_adding_folder(inquiry, aim, home_folder),
            fix_by_adding_folder(inquiry, aim, odd_folder),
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
                                        set->family->title, home_folder)};
    if (!home->package)
        return fix;
    /* The home release names this part without shipping it, so any other copy gets picked up. */
    if (library_is_optional(odd->path) && odd->version && !equal(home_folder, odd_folder)) {
        fix.summary = format("move %s to %s, which has that part too", home->package, odd->version);
        list_add(&fix.commands,
                 install_command(inquiry, owner_of(inquiry, home),
                                 format("%s==%s.*", home->package, release_of(odd))));
        return fix;
    }
    fix.summary =
        format("reinstall %s, so that every part is from %s", home->package, home->version);
    if (odd->package && !equal(odd->package, home->package) &&
        equal(odd->package_root, home->package_root))
        list_add(&fix.commands, uninstall_command(inquiry, owner_of(inquiry, odd)));
    list_add(&fix.commands, reinstall_command(inquiry, owner_of(inquiry, home)));
    return fix;
}

static void report_mix(struct inquiry *inquiry, const struct set *set, const struct file *home,
                       const struct file *odd)
{
    bool refusal_mattered = set->refused && set->refused->harm == HARM_DONE;
    struct moment moment = set->symptom   ? set->symptom->moment
                           : set->refused ? moment_of_need(set->refused)
                                          : set->moment;
    bool did_harm = set->symptom || refusal_mattered;
    struct finding *finding = add_finding(
        inquiry, "sublibrary-mismatch", did_harm ? SEVERITY_CAUSE : SEVERITY_WARNING, moment,
        format("%s is a mix of releases: %s is %s, but %s is %s", set->family->title,
               path_name(odd->path), or_else(odd->version, "from another release"),
               path_name(home->path), home->version));
    finding->library = soname_of(odd);
    finding->suspect.file = odd;
    add_evidence(finding, "odd one", describe_file(odd));
    if (odd->real && !equal(path_folder(odd->real), path_folder(odd->path)))
        add_evidence(finding, "links to", odd->real);
    add_evidence(finding, "found by", how_it_was_found(inquiry, odd, set->refused));
    add_evidence(finding, "used with", describe_file(home));
    add_evidence(finding, "loader", set->refused ? set->refused->load->error : NULL);
    add_call_evidence(finding, "led to", set->symptom);
    finding->fix = fix_mix(inquiry, set, home, odd);
    finding->leaves_doubt = ending_is_crash(inquiry->process->ending) ||
                            (set->refused && set->refused->harm != HARM_NONE);
    if (did_harm)
        explain_calls_from(inquiry, set->refused ? set->refused->load->moment : moment);
    EACH (struct need, need, inquiry->needs)
        need->is_explained |= need == set->refused || (need->kind == NEED_REFUSED && need->file &&
                                                       belongs(set, need->file));
}

static void judge_set(struct inquiry *inquiry, const struct family *family, int major)
{
    struct set set = gather(inquiry, family, major);
    const struct file *home = home_part(&set);
    const struct file *odd = home ? odd_part(&set, home) : NULL;
    if (odd) {
        report_mix(inquiry, &set, home, odd);
    } else if (home && set.front && set.front->version &&
               !equal(release_of(set.front), release_of(home))) {
        struct finding *note = add_finding(
            inquiry, "sublibrary-mismatch", SEVERITY_NOTE, set.moment,
            format("cuDNN's front library is %s and the rest is %s, which cuDNN accepts",
                   set.front->version, home->version));
        add_evidence(note, "front", describe_file(set.front));
        add_evidence(note, "rest", describe_file(home));
        note->fix.summary = "none is needed";
    }
}

void judge_sublibraries(struct inquiry *inquiry)
{
    struct list files = {0};
    struct list judged = {0};
    EACH (const struct object, object, inquiry->process->objects)
        list_add(&files, object->asker.file);
    EACH (const struct need, need, inquiry->needs) {
        list_add(&files, need->kind == NEED_REFUSED ? need->file : NULL);
        list_add(&files, need->asker ? need->asker->file : NULL);
    }
    EACH (const struct file, file, files) {
        const char *name = soname_of(file);
        if (!must_match_its_family(file))
            continue;
        const char *set_name = format("%s %d", family_of(name)->title, library_major(name));
        if (!list_has_text(judged, set_name))
            judge_set(inquiry, family_of(name), library_major(name));
        list_add(&judged, set_name);
    }
}
