/* A framework was built without CUDA. */
#include "rules/rule.h"

#include <string.h>

#include "analysis/process_exit.h"
#include "base/text.h"
#include "findings/descriptions.h"
#include "findings/finding.h"
#include "findings/report.h"
#include "fixes/cuda_builds.h"
#include "model/gpus.h"
#include "model/objects.h"

/* `core` is one of the framework's libraries, and may be NULL. */
static struct finding *report_cpu_build(const struct facts *facts, const char *framework,
                                        const struct file *core, enum severity severity)
{
    const struct object *object = object_of_file(facts->process, core);
    struct finding *finding = new_finding(
        facts, CODE_CPU_ONLY_BUILD, severity, object ? object->mapped : time_of_last_event(facts),
        format("this %s was built without CUDA, so it runs on the CPU", framework));

    add_evidence(finding, "library", core ? describe_file(core) : NULL);
    add_evidence(finding, "machine", describe_host(&facts->model->trace->host));
    finding->fix = fix_by_installing_cuda_build(facts, framework, core);
    return finding;
}

/* Whether the framework was asked for the GPU, and failed or fell back. */
static bool said_it_lacks_cuda(const struct facts *facts, const char *framework)
{
    LIST(const struct message_match) said = failures_in(&facts->error);
    if (host_shows_gpu(&facts->model->trace->host))
        list_add_all(&said, fallbacks_of(facts->process));
    EACH (const struct message_match, match, said)
        if (strcasestr(match->message->source, framework) &&
            is_one_of(code_name(CODE_CPU_ONLY_BUILD), or_else(match->message->causes, "")))
            return true;
    return false;
}

/* A job that does use the GPU may keep one framework on the CPU on purpose, as faster-whisper does.
 */
struct finding *diagnose_cpu_only_build(const struct facts *facts, const struct failure *failure)
{
    const struct model *model = facts->model;
    const struct file *file = failure->library->requester.file;
    if (!file->cpu_build || file->other_owners.count || model->trace->check)
        return NULL;
    if (said_it_lacks_cuda(facts, file->cpu_build))
        return report_cpu_build(facts, file->cpu_build, file, SEVERITY_CAUSE);
    if (model->has_cuda || !host_shows_gpu(&model->trace->host) || facts->process->forked_from)
        return NULL;
    return report_cpu_build(facts, file->cpu_build, file, SEVERITY_WARNING);
}

struct finding *diagnose_checked_cpu_build(const struct facts *facts, const struct failure *failure)
{
    const struct trace *trace = facts->model->trace;
    const struct row *row = failure->row;
    const struct file *core = NULL;
    if (!row->trial->is_cpu_build)
        return NULL;
    EACH (const struct object, object, facts->process->objects)
        if (equal(object->requester.file->cpu_build, row->name))
            core = object->requester.file;
    bool has_gpu = trace->check->no_gpu || trace->gpus.count || host_shows_gpu(&trace->host);
    struct finding *finding = report_cpu_build(facts, row->name, core,
                                               !row->is_required ? SEVERITY_NOTE
                                               : has_gpu         ? SEVERITY_CAUSE
                                                                 : SEVERITY_WARNING);
    finding->effect = finding->severity == SEVERITY_CAUSE ? EFFECT_FALLBACK : EFFECT_NONE;
    return finding;
}
