/* What the trace cannot show. Silence from a place that we cannot see is not health. */
#include "rules/inquiry.h"

#include <signal.h>

#include "base/text.h"

enum { STATUS_COULD_NOT_START = 127 };

static bool add(struct report *report, bool applies, const char *sentence)
{
    if (applies)
        list_add_text_once(&report->blind_spots, sentence);
    return applies;
}

static bool judge_command(struct report *report)
{
    const struct model *model = report->model;
    const struct run *run = model->trace->run;
    const char *name = run && run->argv.count ? path_name(run->argv.items[0])
                       : model->command       ? process_name(model->command)
                                              : "the program";
    if (add(report,
            is_one_of(name, "docker podman apptainer singularity kubectl sudo su ssh srun sbatch"),
            format("%s runs its command out of cudawhy's sight; put cudawhy inside, as in `%s ... "
                   "cudawhy COMMAND`",
                   name, name)))
        return true;
    if (run && run->untraced)
        return add(report, true, format("%s was not traced: %s", name, run->untraced));
    if (!model->command)
        return add(report, true,
                   format("nothing was recorded of %s: it ended before its libraries "
                          "were initialised, or could not write events",
                          name));
    bool was_loaded = model->command->objects.count;
    return add(report,
               was_loaded && model->ending.kind == ENDING_EXIT &&
                   model->ending.number == STATUS_COULD_NOT_START,
               "status 127 suggests a child that could not start, which leaves no events; put "
               "cudawhy directly in front of that program") ||
           add(report, model->ending.kind == ENDING_SIGNAL && model->ending.number == SIGSYS,
               "SIGSYS comes from a seccomp filter, which the shim's own system calls may have set "
               "off; try without cudawhy") ||
           add(report, model->ending.kind == ENDING_UNSEEN,
               format("the end of %s was not seen: a signal killed it, or it became a program that "
                      "cannot be traced",
                      name));
}

static bool judge_process(struct report *report, const struct process *process)
{
    bool is_serious = false;
    const char *name = process_name(process);
    EACH (const struct load, load, process->loads)
        is_serious |=
            add(report, load->is_other_namespace,
                "libraries opened with dlmopen in a namespace of their own are not watched");
    EACH (const struct object, object, process->objects)
        if (object->is_stale && family_of(object->name) && !report->model->trace->cut_short)
            add(report, true, format("%s has changed or gone since it was loaded", object->path));
    if (process->elsewhere && process->loads.count)
        add(report, true,
            format("%s ran as another user or saw other files than cudawhy did; for a sure answer, "
                   "run cudawhy where it runs",
                   name));
    if (process->ending.kind == ENDING_RUNNING)
        add(report, true, format("%s was still running, so what it does later is not here", name));
    return is_serious;
}

bool find_blind_spots(struct report *report)
{
    const struct model *model = report->model;
    bool is_serious = add(report, model->trace->cut_short, "the trace is cut short");
    is_serious |= judge_command(report);
    is_serious |= add(report, model->events_lost,
                      "some events could not be recorded (a full disk, or a limit on files)");
    EACH (const struct process, process, model->processes)
        is_serious |= judge_process(report, process);
    return is_serious;
}
