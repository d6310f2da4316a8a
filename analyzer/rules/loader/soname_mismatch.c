/* A file that is named as one major and is another: the link that forums recommend. */
#include "analysis/facts.h"

#include "analysis/candidates.h"
#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "fixes/install_fixes.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"

/* Called by one soname and bearing another, as libssl.so.1.1 and libssl.so.3. */
static bool has_another_soname(const struct file *file)
{
    const char *name = path_basename(file->path);
    return file->soname && library_major(name) >= 0 && library_major(file->soname) >= 0 &&
           !starts_with(format("%s.", library_suffix(name)),
                        format("%s.", library_suffix(file->soname))) &&
           !starts_with(library_suffix(file->soname), format("%s.", library_suffix(name))) &&
           (equal(library_stem(name), library_stem(file->soname)) ||
            (family_of(name) && family_of(name) == family_of(file->soname)));
}

bool has_wrong_soname(const struct file *file)
{
    size_t parts = split(library_suffix(file->path), ".").count;
    /* A real file's full version need not start with its soname's: libcuda.so.575.57 is .so.1. */
    bool is_named_as_a_soname = parts == 1 || (parts == 2 && cuda_major_of_soname(file->path) &&
                                               library_major(file->path) <= NEWEST_KNOWN_CUDA);
    return is_named_as_a_soname && has_another_soname(file);
}

static struct fix fix_misnamed(const struct facts *facts, const struct file *misnamed,
                               const struct requester *requester)
{
    const char *name = path_basename(misnamed->path);
    const char *path = shell_word(misnamed->path);
    struct failed_load failed = {
        .load = NEW(struct load, .name = name, .when = time_of_last_event(facts)),
        .wanted = name,
        .requester = requester};
    list_add(&failed.attempts, failed.load);
    struct copy real = find_copy(facts, &failed);
    struct fix then = {0};
    if (real.kind != COPY_OUT_OF_REACH)
        then = fix_for_other_major(facts, &failed, (struct list){0}, misnamed);
    else if (!search_includes(&facts->search, requester, path_dirname(real.file->path)))
        add_dir_to_fix(facts, &then, path_dirname(real.file->path));
    bool is_link = !equal(misnamed->real, misnamed->path);
    struct fix fix = {.settings = then.settings,
                      .summary =
                          format("%s, and %s", is_link ? "remove the link" : "rename the file",
                                 or_else(then.summary, "let the real one be found"))};
    list_add(&fix.commands, format(is_link ? "%srm -- %s" : "%smv -- %s %s.disabled",
                                   sudo_to_change(facts, misnamed->path), path, path));
    list_add_all(&fix.commands, then.commands);
    return fix;
}

static struct finding *report_misnamed(struct facts *facts, const struct file *misnamed,
                                       const struct requester *requester, enum severity severity,
                                       struct event_time when)
{
    struct finding *finding =
        add_finding(facts, "soname-mismatch", severity, when,
                    format("%s is really %s under another name, and majors are not compatible",
                           path_basename(misnamed->path), misnamed->soname));
    finding->library = misnamed->path;
    finding->suspect.file = misnamed;
    add_evidence(finding, "asked by",
                 requester && !is_dlopen_proxy(requester->file) ? describe_file(requester->file)
                                                                : NULL);
    add_evidence(finding, "file", describe_file(misnamed));
    add_evidence(finding, "links to",
                 equal(misnamed->real, misnamed->path) ? NULL : misnamed->real);
    finding->fix = fix_misnamed(facts, misnamed, requester);
    return finding;
}

/* The name may lead to a library that was loaded already, by its right name. */
static const struct file *misnamed_behind(const struct facts *facts,
                                          const struct failed_load *failed)
{
    const struct unmet_import *unmet = &failed->unmet;
    for (size_t i = 0; unmet->dependent && i < unmet->dependent->file->needed.count; i++) {
        const struct file *file =
            search_find(&facts->search, unmet->dependent, unmet->dependent->file->needed.items[i])
                .file;
        if (file && has_another_soname(file) &&
            (!unmet->library || is_same_file(file, unmet->library)))
            return file;
    }
    /* Or the other major fails for want of its own dependencies. */
    return failed->kind == FAILED_NOT_FOUND && failed->requester &&
                   has_wrong_soname(failed->requester->file)
               ? failed->requester->file
               : NULL;
}

static const struct call *failure_from(const struct facts *facts, const struct file *misnamed)
{
    const struct call *last = NULL;
    EACH (const struct call, call, facts->process->calls) {
        bool is_its = call->library && is_same_file(call->library->requester.file, misnamed);
        if (is_its && is_programs_failure(call) && !list_has(facts->explained_calls, call))
            return call;
        if (!call->is_forwarded && !is_probe(call))
            last = is_its && contains(call->function, "Version") ? call : NULL;
    }
    return last;
}

static void diagnose_loaded(struct facts *facts, const struct file *misnamed,
                            const struct requester *requester, struct event_time when)
{
    EACH (const struct finding, finding, facts->findings)
        if (equal(finding->code, "soname-mismatch") && finding->suspect.file == misnamed)
            return;
    struct exit_status exit_status = facts->process->exit_status;
    const struct call *symptom = failure_from(facts, misnamed);
    const struct step *lookup = last_failed_lookup(facts);
    const char *searched = lookup ? load_error_subject(lookup->event->error) : NULL;
    if (!searched || !is_same_file(disk_file(facts->search.disk, searched), misnamed))
        lookup = NULL;
    bool had_impact =
        lookup || (symptom && (symptom->status.code || exit_status_is_failure(exit_status)));
    struct finding *finding =
        report_misnamed(facts, misnamed, requester, had_impact ? SEVERITY_CAUSE : SEVERITY_WARNING,
                        had_impact ? time_of_last_event(facts) : when);
    finding->makes_verdict_unknown = exit_status_is_failure(exit_status);
    add_evidence(finding, "led to",
                 lookup ? format("%s was not found", or_else(lookup->event->name, "a function"))
                        : NULL);
    add_call_evidence(finding, "led to", had_impact && !lookup ? symptom : NULL);
    if (had_impact)
        explain_calls_from(facts, when);
}

void diagnose_soname_mismatches(struct facts *facts)
{
    EACH (struct failed_load, failed, facts->failed_loads) {
        const struct file *misnamed =
            is_unexplained(failed) ? misnamed_behind(facts, failed) : NULL;
        if (!misnamed)
            continue;
        const struct requester *requester = failed->unmet.dependent ? failed->unmet.dependent
                                            : failed->requester->needed_by
                                                ? failed->requester->needed_by
                                                : requester_of(failed->load);
        mark_explained(facts, failed,
                       report_misnamed(facts, misnamed, requester, severity_of(failed),
                                       time_of_failed_load(failed)));
    }
    /* Distributions make such links for other libraries, where they know that it is safe. */
    EACH (const struct object, object, facts->process->objects)
        if (family_of(object->name) && has_wrong_soname(object->requester.file))
            diagnose_loaded(facts, object->requester.file,
                            object->load ? requester_of(object->load) : object->requester.needed_by,
                            object->mapped);
    EACH (const struct load, load, facts->process->loads) {
        const struct file *file =
            load->object && family_of(load->name)
                ? search_find(&facts->search, requester_of(load), load->name).file
                : NULL;
        if (file && has_wrong_soname(file) && is_same_file(file, load->object->requester.file))
            diagnose_loaded(facts, file, requester_of(load), load->when);
    }
}
