#include "render/outline.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"

enum { MAX_PROCESSES_NAMED = 4, MAX_OF_A_KIND = 5 };

const char *describe_process(const struct process *process)
{
    int64_t number = process->live ? process->live->pid : process->start->pid;
    const char *rank = process->ranks > 1 ? format("rank %ld, ", process->rank) : "";
    const char *pid = number ? format(" (%spid %ld)", rank, number) : "";
    return format("%s%s%s", process_name(process), pid,
                  exit_status_is_failure(process->exit_status)
                      ? format(", which %s", describe_exit_status(process->exit_status))
                      : "");
}

/* NULL if it goes without saying. */
static const char *describe_processes(const struct model *model, struct list processes)
{
    struct list names = {0};
    if (model->trace->check || (processes.count == 1 && processes.items[0] == model->command))
        return NULL;
    EACH (const struct process, process, processes)
        if (names.count < MAX_PROCESSES_NAMED)
            list_add(&names, describe_process(process));
    if (processes.count > names.count)
        list_add(&names, format("and %zu more", processes.count - names.count));
    return join(names, "; ");
}

static void add_row(struct list *rows, const char *label, const char *text)
{
    if (text)
        list_add(rows, NEW(struct evidence, label, text));
}

struct list rows_of_finding(const struct model *model, const struct finding *finding)
{
    struct list rows = {0};
    model = finding->model ? finding->model : model;
    add_row(&rows, "in",
            finding->ranks ? finding->ranks : describe_processes(model, finding->processes));
    if (finding->place && !model->trace->check)
        add_row(&rows, "at", describe_python_location(finding->place));
    list_add_all(&rows, finding->evidence);
    if (finding->effect == EFFECT_FALLBACK && !model->trace->check)
        add_row(&rows, "effect", "the program went on without it, probably on the CPU");
    return rows;
}

struct list commands_of_fix(const struct fix *fix)
{
    struct list commands = {0};
    list_add_all(&commands, fix->commands);
    EACH (const struct setting, setting, fix->settings)
        list_add(&commands, setting->value
                                ? format("export %s=%s", setting->name, shell_word(setting->value))
                                : format("unset %s", setting->name));
    return commands;
}

const char *assurance_of_fix(const struct fix *fix)
{
    if (fix->confidence == CONFIDENCE_CHECKED)
        return "(checked: replaying the loader's search with this finds all it needs)";
    if (fix->confidence == CONFIDENCE_VERIFIED)
        return "(verified: the command was run again with this, and the cause was gone)";
    return NULL;
}

static const char *captured(void (*render)(FILE *, const struct report *, struct style),
                            const struct report *report, struct style style)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    if (out) {
        render(out, report, style);
        fclose(out);
    }
    const char *text = format("%s", or_else(bytes, ""));
    free(bytes);
    return text + strspn(text, "\n");
}

struct outline outline_of(const struct report *report, struct style style)
{
    /* A page goes to other people, to whom the place of the trace means nothing. */
    style.trace_path = style.always_names_trace ? style.trace_path : NULL;
    style.colour = false;
    const char *head = captured(render_text_head, report, style);
    size_t first_line = strcspn(head, "\n");
    return (struct outline){text_slice(head, first_line), head + first_line + !!head[first_line],
                            captured(render_text_details, report, (struct style){.verbose = true})};
}

const char *headline_of_comparison(const struct comparison *comparison)
{
    size_t count = comparison->differences.count;
    return !count       ? "the two runs differ in nothing that was recorded"
           : count == 1 ? "one difference"
                        : format("%zu differences, the likeliest culprit first", count);
}

struct list blind_spots_of_comparison(const struct comparison *comparison)
{
    struct list sentences = {0};
    EACH (const char, sentence, comparison->good->blind_spots)
        list_add(&sentences, format("in the good run, %s", sentence));
    EACH (const char, sentence, comparison->bad->blind_spots)
        list_add(&sentences, format("in the bad run, %s", sentence));
    if (comparison->good->model->trace->is_redacted || comparison->bad->model->trace->is_redacted)
        list_add(&sentences,
                 "what was redacted cannot be compared: token1 in one trace need not be "
                 "token1 in the other");
    return sentences;
}

const char *kind_of_difference(const struct difference *difference)
{
    static const char *const kinds[] = {
        [DIFFERS_IN_FINDING] = "finding",
        [DIFFERS_IN_STATUS] = "status",
        [DIFFERS_IN_FAILING_LIBRARY] = "library",
        [DIFFERS_IN_DRIVER] = "driver",
        [DIFFERS_IN_GPU] = "gpu",
        [DIFFERS_IN_CUDA_LIBRARY] = "library",
        [DIFFERS_IN_MACHINE] = "machine",
        [DIFFERS_IN_VARIABLE] = "variable",
        [DIFFERS_IN_PACKAGE] = "package",
        [DIFFERS_IN_LIBRARY] = "library",
        [DIFFERS_IN_LOCATION] = "location",
        [DIFFERS_IN_USE] = "unused",
        [DIFFERS_IN_EXIT_STATUS] = "ending",
    };
    return kinds[difference->kind];
}

const char *subject_of_difference(const struct difference *difference)
{
    return strcasecmp(kind_of_difference(difference), difference->subject) ? difference->subject
                                                                           : NULL;
}

const char *side_of_difference(const struct difference *difference, const char *text)
{
    return or_else(text, difference->kind == DIFFERS_IN_VARIABLE ? "(unset)" : "(none)");
}

struct list differences_shown(const struct comparison *comparison, bool all)
{
    struct list shown = {0};
    size_t counts[DIFFERS_IN_EXIT_STATUS + 1] = {0};
    EACH (const struct difference, difference, comparison->differences)
        if (all || difference->kind < DIFFERS_IN_PACKAGE ||
            counts[difference->kind]++ < MAX_OF_A_KIND)
            list_add(&shown, difference);
    return shown;
}
