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
    const char *name = path_name(file->path);
    return file->soname && library_major(name) >= 0 && library_major(file->soname) >= 0 &&
           !starts_with(format("%s.", library_suffix(name)),
                        format("%s.", library_suffix(file->soname))) &&
           !starts_with(library_suffix(file->soname), format("%s.", library_suffix(name))) &&
           (equal(library_stem(name), library_stem(file->soname)) ||
            (family_of(name) && family_of(name) == family_of(file->soname)));
}

bool is_poser(const struct file *file)
{
    size_t parts = split(library_suffix(file->path), ".").count;
    /* A real file's full version need not start with its soname's: libcuda.so.575.57 is .so.1. */
    bool is_named_as_a_soname = parts == 1 || (parts == 2 && cuda_major_of_soname(file->path) &&
                                               library_major(file->path) <= NEWEST_KNOWN_CUDA);
    return is_named_as_a_soname && has_another_soname(file);
}

static struct fix fix_poser(const struct inquiry *inquiry, const struct file *poser,
                            const struct asker *asker)
{
    const char *name = path_name(poser->path);
    const char *path = shell_word(poser->path);
    struct need need = {.load = NEW(struct load, .name = name, .moment = last_moment(inquiry)),
                        .wanted = name,
                        .asker = asker};
    list_add(&need.attempts, need.load);
    struct copy real = find_copy(inquiry, &need);
    struct fix then = {0};
    if (real.kind != COPY_OUT_OF_REACH)
        then = fix_for_other_major(inquiry, &need, (struct list){0}, poser);
    else if (!search_includes(&inquiry->search, asker, path_folder(real.file->path)))
        add_folder_to_fix(inquiry, &then, path_folder(real.file->path));
    bool is_link = !equal(poser->real, poser->path);
    struct fix fix = {.settings = then.settings,
                      .summary =
                          format("%s, and %s", is_link ? "remove the link" : "rename the file",
                                 or_else(then.summary, "let the real one be found"))};
    list_add(&fix.commands, format(is_link ? "%srm -- %s" : "%smv -- %s %s.disabled",
                                   sudo_to_change(inquiry, poser->path), path, path));
    list_add_all(&fix.commands, then.commands);
    return fix;
}

static struct finding *report_poser(struct inquiry *inquiry, const struct file *poser,
                                    const struct asker *asker, enum severity severity,
                                    struct moment moment)
{
    struct finding *finding =
        add_finding(inquiry, "soname-mismatch", severity, moment,
                    format("%s is really %s under another name, and majors are not compatible",
                           path_name(poser->path), poser->soname));
    finding->library = poser->path;
    finding->suspect.file = poser;
    add_evidence(finding, "asked by",
                 asker && !is_go_between(asker->file) ? describe_file(asker->file) : NULL);
    add_evidence(finding, "file", describe_file(poser));
    add_evidence(finding, "links to", equal(poser->real, poser->path) ? NULL : poser->real);
    finding->fix = fix_poser(inquiry, poser, asker);
    return finding;
}

/* The name may lead to a library that was loaded already, by its right name. */
static const struct file *poser_behind(const struct inquiry *inquiry, const struct need *need)
{
    const struct lack *lack = &need->lack;
    for (size_t i = 0; lack->needer && i < lack->needer->file->needed.count; i++) {
        const struct file *file =
            search_find(&inquiry->search, lack->needer, lack->needer->file->needed.items[i]).file;
        if (file && has_another_soname(file) &&
            (!lack->library || is_same_file(file, lack->library)))
            return file;
    }
    /* Or the other major fails for want of its own dependencies. */
    return need->kind == NEED_NOT_FOUND && need->asker && is_poser(need->asker->file)
               ? need->asker->file
               : NULL;
}

static const struct call *failure_from(const struct inquiry *inquiry, const struct file *poser)
{
    const struct call *last = NULL;
    EACH (const struct call, call, inquiry->process->calls) {
        bool is_its = call->library && is_same_file(call->library->asker.file, poser);
        if (is_its && is_programs_failure(call) && !list_has(inquiry->explained_calls, call))
            return call;
        if (!call->is_forwarded && !is_probe(call))
            last = is_its && contains(call->function, "Version") ? call : NULL;
    }
    return last;
}

static void judge_loaded(struct inquiry *inquiry, const struct file *poser,
                         const struct asker *asker, struct moment moment)
{
    EACH (const struct finding, finding, inquiry->findings)
        if (equal(finding->code, "soname-mismatch") && finding->suspect.file == poser)
            return;
    struct ending ending = inquiry->process->ending;
    const struct call *symptom = failure_from(inquiry, poser);
    const struct step *lookup = last_failed_lookup(inquiry);
    const char *searched = lookup ? load_error_subject(lookup->event->error) : NULL;
    if (!searched || !is_same_file(disk_file(inquiry->search.disk, searched), poser))
        lookup = NULL;
    bool did_harm = lookup || (symptom && (symptom->status.code || ending_is_failure(ending)));
    struct finding *finding =
        report_poser(inquiry, poser, asker, did_harm ? SEVERITY_CAUSE : SEVERITY_WARNING,
                     did_harm ? last_moment(inquiry) : moment);
    finding->leaves_doubt = ending_is_failure(ending);
    add_evidence(finding, "led to",
                 lookup ? format("%s was not found", or_else(lookup->event->name, "a function"))
                        : NULL);
    add_call_evidence(finding, "led to", did_harm && !lookup ? symptom : NULL);
    if (did_harm)
        explain_calls_from(inquiry, moment);
}

void judge_posers(struct inquiry *inquiry)
{
    EACH (struct need, need, inquiry->needs) {
        const struct file *poser = is_open(need) ? poser_behind(inquiry, need) : NULL;
        if (!poser)
            continue;
        const struct asker *asker = need->lack.needer        ? need->lack.needer
                                    : need->asker->needed_by ? need->asker->needed_by
                                                             : asker_of(need->load);
        close_need(inquiry, need,
                   report_poser(inquiry, poser, asker, severity_of(need), moment_of_need(need)));
    }
    /* Distributions make such links for other libraries, where they know that it is safe. */
    EACH (const struct object, object, inquiry->process->objects)
        if (family_of(object->name) && is_poser(object->asker.file))
            judge_loaded(inquiry, object->asker.file,
                         object->load ? asker_of(object->load) : object->asker.needed_by,
                         object->mapped);
    EACH (const struct load, load, inquiry->process->loads) {
        const struct file *file =
            load->object && family_of(load->name)
                ? search_find(&inquiry->search, asker_of(load), load->name).file
                : NULL;
        if (file && is_poser(file) && is_same_file(file, load->object->asker.file))
            judge_loaded(inquiry, file, asker_of(load), load->moment);
    }
}
