/* Holds a check's trials against the findings, so that each row that failed has a reason. */
#include "rules/check/checks.h"

#include <string.h>

#include "base/arena.h"
#include "base/requirements.h"
#include "base/text.h"
#include "model/require_parse.h"
#include "rules/package/cpu_builds.h"

static const char NEXT_STEP[] = "read `cudawhy report -v` for the calls and stacks, and attach the "
                                "trace if you report this";

static struct facts facts_for_check(const struct model *model, const struct process *process)
{
    const struct check *check = model->trace->check;
    if (!process)
        process = NEW(struct process, .start = NEW(struct event, 0), .program = "cudawhy",
                      .env = check->env, .cwd = check->cwd);
    return (struct facts){.model = model, .process = process, .search = search_of(model, process)};
}

static bool descends_from(const struct finding *finding, const struct trial *trial)
{
    for (const struct process *link = finding->processes.items[0]; link; link = link->parent)
        if (trial->pid && link->start->pid == trial->pid)
            return true;
    return false;
}

/* A process stops at its first failure, so it has at most one. */
static struct row *failed_row_behind(const struct report *report, const struct finding *finding)
{
    EACH (struct row, row, report->rows)
        if (row->trial && row->outcome == ROW_FAILED && descends_from(finding, row->trial))
            return row;
    return NULL;
}

/* cuDNN compares its engines with the rest only on a GPU, and will refuse them there. */
static void fail_mixed_cudnn(const struct report *report, struct finding *finding)
{
    struct row *cudnn = row_of_trial(report, "cuDNN");
    const struct row *work = row_of_trial(report, "convolution");
    if (!equal(finding->code, "sublibrary-mismatch") || finding->severity != SEVERITY_WARNING ||
        !contains(finding->library, "libcudnn_") || !cudnn || cudnn->outcome != ROW_PASSED ||
        !descends_from(finding, cudnn->trial) || (work && work->outcome == ROW_PASSED))
        return;
    finding->severity = SEVERITY_CAUSE;
    cudnn->outcome = ROW_FAILED;
    cudnn->detail = "its parts are from different releases";
}

/* What passed did work, whatever it did without; and nothing went on after what failed. */
static void weigh_finding(const struct report *report, struct finding *finding)
{
    const struct process *process = finding->processes.items[0];
    fail_mixed_cudnn(report, finding);
    if (finding->severity != SEVERITY_CAUSE)
        return;
    bool has_failed = process == report->model->checked || failed_row_behind(report, finding);
    finding->severity = has_failed ? SEVERITY_CAUSE : SEVERITY_WARNING;
    finding->effect = !has_failed                       ? EFFECT_NONE
                      : finding->effect == EFFECT_CRASH ? EFFECT_CRASH
                                                        : EFFECT_ERROR;
}

static bool is_build_for_cuda(const struct trial *trial)
{
    return trial && trial->is_framework && trial->version && !trial->is_cpu_build;
}

static bool has_a_framework_for_cuda(const struct report *report)
{
    EACH (const struct row, row, report->rows)
        if (is_build_for_cuda(row->trial))
            return true;
    return false;
}

static void diagnose_cpu_build(const struct report *report, struct facts *facts, struct row *row)
{
    const struct trace *trace = report->model->trace;
    const struct file *core = NULL;
    EACH (const struct object, object, facts->process->objects)
        if (equal(object->requester.file->cpu_build, row->name))
            core = object->requester.file;
    /* Packages bring it in for small jobs on the side, as faster-whisper does. */
    if (equal(row->name, "onnxruntime") && has_a_framework_for_cuda(report) &&
        !terms_name(trace->check->require, row->name))
        row->is_required = false;
    bool has_gpu = trace->check->no_gpu || trace->gpus.count || host_shows_gpu(&trace->host);
    struct finding *finding = report_cpu_build(facts, row->name, core,
                                               !row->is_required ? SEVERITY_NOTE
                                               : has_gpu         ? SEVERITY_CAUSE
                                                                 : SEVERITY_WARNING);
    finding->effect = finding->severity == SEVERITY_CAUSE ? EFFECT_FALLBACK : EFFECT_NONE;
}

static bool is_accounted_for(const struct report *report, const struct row *row,
                             struct list findings)
{
    const struct row *gpu = row_of_trial(report, "GPU");
    /* A framework that says nothing of why it has no GPU needs no second reason. */
    if (is_build_for_cuda(row->trial) && equal(row->trial->outcome, "failed") && gpu &&
        gpu->outcome != ROW_PASSED)
        return true;
    EACH (const struct finding, finding, findings)
        if (descends_from(finding, row->trial) &&
            (finding->severity == SEVERITY_CAUSE ||
             (finding->makes_verdict_unknown && equal(row->trial->outcome, "failed"))))
            return true;
    return false;
}

/* Some libraries link the driver, or open it as they load. */
static bool failed_for_want_of_driver(const struct process *process)
{
    EACH (const struct load, load, process->loads) {
        const char *subject = load_error_subject(load->error);
        bool is_direct = is_in_family(load->name, FAMILY_DRIVER);
        if (load->outcome == LOAD_FAILED && !is_direct && subject &&
            is_in_family(subject, FAMILY_DRIVER))
            return true;
        if (load->outcome == LOAD_FAILED && is_direct && load == list_last(&process->loads) &&
            process->exit_status.called_abort)
            return true;
    }
    return false;
}

/* TensorFlow comes to cuDNN only on a GPU, so the versions are all that there is to go by. */
static void diagnose_unloaded_cudnn(const struct report *report, struct facts *facts,
                                    struct row *row)
{
    const struct row *cudnn = row_of_trial(report, "cuDNN");
    const char *wanted = strstr(or_else(row->trial->built_for, ""), "cuDNN ");
    if (!report->model->trace->check->no_gpu || !wanted || !cudnn || !cudnn->version ||
        contains(join(row->loads, " "), "cuDNN"))
        return;
    wanted += strlen("cuDNN ");
    bool is_other_major = compare_versions(cudnn->version, wanted, 1);
    if (!is_other_major && compare_versions(cudnn->version, wanted, MIN_VERSION_PARTS) >= 0)
        return;
    struct finding *finding =
        add_finding(facts, is_other_major ? "major-mismatch" : "library-too-old",
                    is_other_major ? SEVERITY_CAUSE : SEVERITY_WARNING, time_of_last_event(facts),
                    format("%s was built for cuDNN %s, but this environment has %s", row->name,
                           wanted, cudnn->version));
    finding->fix.summary = format("install cuDNN %s, or a later one of that major", wanted);
    if (is_other_major) {
        finding->effect = EFFECT_ERROR;
        row->outcome = ROW_FAILED;
    }
}

static void report_unexplained(struct facts *facts, const struct row *row)
{
    const struct trial *trial = row->trial;
    const struct process *process = facts->process;
    bool has_hung = equal(trial->outcome, "hung");
    bool has_crashed = equal(trial->outcome, "crashed");
    struct finding *finding =
        add_finding(facts,
                    has_hung      ? "check-hung"
                    : has_crashed ? "check-crashed"
                                  : "check-failed",
                    SEVERITY_WARNING, time_of_last_event(facts),
                    format("the step \"%s\" %s, and cudawhy cannot tell why", trial->name,
                           has_hung      ? "hung"
                           : has_crashed ? "crashed"
                                         : "failed"));
    const struct call *call = list_last(&process->calls);
    const struct load *load = list_last(&process->loads);
    finding->makes_verdict_unknown = true;
    add_evidence(finding, "result", row->detail);
    add_evidence(finding, "last load", load && (has_hung || has_crashed) ? load->name : NULL);
    add_call_evidence(finding, "last call", call);
    EACH (const char, line, trial->output)
        add_evidence(finding, line == trial->output.items[0] ? "it printed" : "", line);
    finding->fix.summary =
        has_hung ? "if the disk is only slow, give it longer with --timeout; otherwise look for "
                   "\"Xid\" or \"NVRM\" in dmesg, and see whether nvidia-smi hangs too"
                 : NEXT_STEP;
}

static void diagnose_failed_row(const struct report *report, struct facts *facts, struct row *row,
                                struct list findings)
{
    bool is_explained = is_accounted_for(report, row, findings);
    if (!is_explained && report->model->trace->check->no_gpu &&
        failed_for_want_of_driver(facts->process)) {
        row->outcome = ROW_NOT_CHECKED;
        row->detail = format("%s%sit cannot be loaded without the driver",
                             or_else(row->version, ""), row->version ? "; " : "");
        row->is_required = false;
    } else if (row->trial->is_cpu_build && !is_explained) {
        diagnose_cpu_build(report, facts, row);
    } else if (!is_explained || equal(row->trial->outcome, "hung")) {
        report_unexplained(facts, row);
    }
}

/* A check that tried nothing would pass on any machine. */
static void require_something_tried(struct report *report, struct facts *facts)
{
    EACH (const struct row, row, report->rows)
        if ((row->is_required || row->version) && !equal(row->name, "Python"))
            return;
    add_row(report, "libraries", ROW_FAILED, "there is none to try");
    struct finding *finding =
        add_finding(facts, "library-missing", SEVERITY_CAUSE, time_of_last_event(facts),
                    "no CUDA library and no framework was found where programs look");
    finding->effect = EFFECT_ERROR;
    finding->fix.summary = "name the environment with --python, or name a library with --require "
                           "to be told how to reach it; otherwise install one";
}

void diagnose_check(struct report *report, struct list *findings)
{
    const struct model *model = report->model;
    struct facts general = facts_for_check(model, model->checked);
    if (model->checked)
        diagnose_checked_file(report, &general);
    add_trial_rows(report);
    EACH (struct finding, finding, *findings)
        weigh_finding(report, finding);
    EACH (struct row, row, report->rows) {
        if (!row->trial || row->outcome == ROW_NOT_CHECKED)
            continue;
        struct facts facts = facts_for_check(model, process_of_trial(model, row->trial));
        if (row->outcome == ROW_PASSED)
            diagnose_unloaded_cudnn(report, &facts, row);
        else
            diagnose_failed_row(report, &facts, row, *findings);
        list_add_all(findings, facts.findings);
    }
    diagnose_terms(report, &general);
    require_something_tried(report, &general);
    list_add_all(findings, general.findings);
    report->is_ok = !model->trace->cut_short;
    EACH (const struct row, row, report->rows)
        report->is_ok &= !row->is_required || row->outcome == ROW_PASSED;
}
