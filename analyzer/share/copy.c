#include "share/copy.h"

#include "base/arena.h"
#include "nvidia/libraries.h"

/* Each one that is tried costs a diagnosis. */
enum { MAX_NAMES_TRIED = 16 };

/* All of a report that does not spell out a name. */
static const char *gist_of(const struct report *report)
{
    struct list parts = {0};
    list_add(&parts, format("%d %d", report->verdict, report->is_ok));
    EACH (const struct finding, finding, report->findings)
        list_add(&parts, format("%s %d %d %zu %d %zu %zu", finding->code, finding->severity,
                                finding->effect, finding->processes.count, finding->fix.confidence,
                                finding->fix.commands.count, finding->fix.settings.count));
    EACH (const struct row, row, report->rows)
        list_add(&parts, format("%d", row->outcome));
    /* A library that is no longer known as NVIDIA's matters to `diff`, if not to a finding. */
    EACH (const struct file, file, report->model->trace->files)
        list_add(&parts, family_of(file->path) ? family_of(file->path)->title : NULL);
    return join(parts, "\n");
}

static struct redacted_copy attempt(const struct report *before, const struct privacy *privacy,
                                    struct list common)
{
    struct redacted_copy copy = {.trace = trace_copy(before->model->trace), .before = before};
    copy.names = names_in_trace(copy.trace, privacy);
    EACH (struct name, name, copy.names.all)
        name->is_common |= list_has_text(common, name->text);
    copy.removals = redact(copy.trace, &copy.names);
    /* Building a model fills in some of the trace's records. */
    copy.after = diagnose(model_build(trace_copy(copy.trace)));
    copy.is_faithful = equal(gist_of(before), gist_of(copy.after));
    return copy;
}

static bool is_faithful_with(const struct report *before, const struct privacy *privacy,
                             struct list common)
{
    const void *mark = arena_mark();
    bool is_faithful = attempt(before, privacy, common).is_faithful;
    arena_release(mark);
    return is_faithful;
}

static struct list without(struct list texts, const char *text)
{
    struct list rest = {0};
    EACH (const char, other, texts)
        list_add(&rest, other == text ? NULL : other);
    return rest;
}

/* A user or host may be named as something that the rules know. Such a name must stay where it
 * means that, and as few as possible do. */
struct redacted_copy copy_redacted(const struct model *model, const struct privacy *privacy)
{
    const struct report *before = diagnose(model);
    struct redacted_copy copy = attempt(before, privacy, (struct list){0});
    struct list suspects = {0};
    EACH (const struct name, name, copy.names.all)
        if ((name->kind == NAME_USER || name->kind == NAME_HOST) && name->was_replaced &&
            suspects.count < MAX_NAMES_TRIED)
            list_add(&suspects, name->text);
    if (copy.is_faithful || !is_faithful_with(before, privacy, suspects))
        return copy;
    struct list common = suspects;
    EACH (const char, suspect, suspects)
        if (is_faithful_with(before, privacy, without(common, suspect)))
            common = without(common, suspect);
    return attempt(before, privacy, common);
}
