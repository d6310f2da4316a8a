#include "rules/attribution.h"

#include "analysis/calls.h"
#include "analysis/gpu_use.h"
#include "analysis/process_exit.h"
#include "base/text.h"
#include "model/exit_status.h"
#include "model/python_location.h"
#include "nvidia/libraries.h"
#include "nvidia/patterns.h"

/* How easily the program could have continued after what a finding describes. */
enum stage {
    ASKED_FOR_A_GPU, /* it only asked whether there is one, as many programs do before CPU work */
    TRIED_A_LOAD,    /* or anything else in which no call failed */
    FAILED_AT_WORK,  /* a call for real work failed, or the process died in the load */
};

static bool has_failed_work(const struct facts *facts)
{
    EACH (const struct call, call, facts->process->calls)
        if (counts_as_failure(facts, call) && !is_query(call) && !was_overcome(facts, call))
            return true;
    return false;
}

static enum stage stage_of(const struct facts *facts, const struct finding *finding)
{
    const struct failed_load *load = finding->load;
    if (has_failed_work(facts) || (load && load->ended_the_process))
        return FAILED_AT_WORK;
    return code_has_flag(finding->code, LEAVES_NO_GPU) ||
                   (load && is_in_family(load->wanted, FAMILY_DRIVER))
               ? ASKED_FOR_A_GPU
               : TRIED_A_LOAD;
}

static bool message_fits(const struct message_match *match, const struct finding *finding)
{
    if (message_names_library(match, finding->library) ||
        (finding->load && message_names_library(match, finding->load->load->name)))
        return true;
    bool is_same_family = match->library && finding->library && family_of(match->library) &&
                          family_of(match->library) == family_of(finding->library);
    return is_one_of(code_name(finding->code), or_else(match->message->causes, "")) &&
           (!match->library || !finding->library || is_same_family);
}

static const struct message_match *fitting_message(LIST(const struct message_match) matches,
                                                   const struct finding *finding)
{
    EACH (const struct message_match, match, matches)
        if (message_fits(match, finding))
            return match;
    return NULL;
}

/* A package that catches the failure of its own extension often fails later, on the missing name.
 */
static bool was_raised_in_package_of(const struct final_error *error,
                                     const struct failed_load *failed)
{
    EACH (const struct printed, part, error->parts)
        if (part->record->package &&
            contains(failed->load->name, format("-packages/%s/", part->record->package)) &&
            matches_patterns(part->record->exception,
                             "NameError AttributeError ImportError RuntimeError OSError"))
            return true;
    return false;
}

static bool is_tied_to(const struct final_error *error, const struct finding *finding)
{
    const struct failed_load *failed = finding->load;
    return fitting_message(failures_in(error), finding) ||
           error_names_library(error, finding->library) ||
           (failed && (error_names_library(error, failed->load->name) ||
                       was_raised_in_package_of(error, failed)));
}

/* A rule that lacked only a failure to point to has one, if its code is the message's likeliest. */
static bool is_confirmed_by(LIST(const struct message_match) matches, const struct finding *finding)
{
    EACH (const struct message_match, match, matches)
        if (message_fits(match, finding) &&
            equal(first_pattern(match->message->causes), code_name(finding->code)))
            return true;
    return false;
}

static bool has_tied_cause(LIST(const struct finding) findings)
{
    EACH (const struct finding, finding, findings)
        if (finding->severity == SEVERITY_CAUSE && finding->basis == BASIS_MESSAGE)
            return true;
    return false;
}

/* A failed call may have been repeated until the end. */
static struct event_time last_sign_of(const struct process *process, const struct finding *finding)
{
    EACH (const struct call, call, process->calls)
        if (call->when.order == finding->when.order)
            return call->last_repeat;
    return finding->when;
}

/* Code that calls CUDA itself tests a status or a version with `assert` or `raise`. A package that
 * gives up says so in words that name the GPU. */
static bool may_check_the_result(const struct process *process, const struct final_error *error,
                                 const struct finding *finding)
{
    const struct event *location = python_location_at(process, finding->when);
    return !error->main->record->package && !(location && location->inner_path);
}

enum judgement { KEEP, KEEP_AS_GUESS, DOUBT, CLEAR };

/* For a finding that nothing in the error points to. */
static enum judgement judge(const struct facts *facts, const struct job_outcome *job,
                            const struct final_error *error, const struct finding *finding)
{
    const struct process *process = facts->process;
    enum stage stage = stage_of(facts, finding);
    bool is_recent = ended_soon_after(process, last_sign_of(process, finding));
    /* Its parent may have failed only for want of what it should have produced. */
    bool is_failed_child = process != error->process && exited_with_failure(process);
    switch (error->kind) {
    case ERROR_OF_CUDA:
    case ERROR_MENTIONS_GPU:
        return stage == FAILED_AT_WORK ? KEEP : KEEP_AS_GUESS;
    case ERROR_OWN:
        return is_recent && (stage == FAILED_AT_WORK || (is_failed_child && stage == TRIED_A_LOAD))
                   ? DOUBT
                   : CLEAR;
    case ERROR_OWN_CHECK:
        if (!is_recent)
            return CLEAR;
        /* A bare `assert ok` may be the test of the very answer. */
        if (stage == ASKED_FOR_A_GPU)
            return error->main->record->is_bare ? DOUBT : CLEAR;
        return (stage == FAILED_AT_WORK || !finding->load) &&
                       may_check_the_result(process, error, finding)
                   ? KEEP_AS_GUESS
                   : DOUBT;
    case ERROR_UNCLEAR:
    case ERROR_UNSEEN:
        break;
    }
    if (stage == FAILED_AT_WORK)
        return KEEP;
    /* A trace from before output was recorded keeps the causes that it had. */
    if (!process->has_successes || job->was_stopped)
        return KEEP_AS_GUESS;
    bool has_continued = !exit_status_is_failure(process->exit_status) && !process->forked_from;
    bool is_of_another_thing = error->kind && (error->is_exception || process->python);
    if (stage == ASKED_FOR_A_GPU && (is_of_another_thing || has_continued))
        return DOUBT;
    return is_recent || (stage == TRIED_A_LOAD && !finding->load) ? KEEP_AS_GUESS : DOUBT;
}

static void apply(enum judgement judgement, struct finding *finding)
{
    bool was_a_cause = finding->severity == SEVERITY_CAUSE;
    if (judgement == KEEP || judgement == KEEP_AS_GUESS) {
        finding->basis = judgement == KEEP ? BASIS_TRACE : BASIS_TIMING;
        return;
    }
    if (judgement == DOUBT && !was_a_cause)
        return;
    demote(finding, SEVERITY_WARNING);
    finding->makes_verdict_unknown = judgement == DOUBT;
    add_evidence(finding, "caution",
                 judgement == CLEAR ? "the program continued after this; its error is its own"
                                    : "nothing shows that this is why the program failed");
}

static enum effect effect_of_exit_status(const struct model *model, const struct process *process)
{
    struct exit_status exit_status = process->exit_status;
    /* If no traced process waited for it, assume that it ended as the command did. */
    if (exit_status.kind == EXIT_UNSEEN || exit_status.kind == EXIT_BY_EXEC)
        exit_status = model->exit_status;
    /* A pool's worker passes its exception to the parent, and exits with 0. */
    bool is_worker = process->parent && equal(process->parent->program, process->program);
    if (is_worker && !exit_status_is_failure(exit_status) &&
        process->parent->exit_status.kind == EXIT_WITH_CODE)
        exit_status = process->parent->exit_status;
    if (exit_status_is_crash(exit_status) || exit_status.kind == EXIT_UNSEEN)
        return EFFECT_CRASH;
    return exit_status.kind == EXIT_WITH_CODE && exit_status.number ? EFFECT_ERROR
                                                                    : EFFECT_FALLBACK;
}

/* The causes that the error points to ended the process. Without any, the last one did. */
static void assign_effects(const struct facts *facts, const struct job_outcome *job,
                           LIST(struct finding) findings)
{
    bool has_tie = has_tied_cause(findings);
    enum effect ending = effect_of_exit_status(facts->model, facts->process);
    int64_t last = -1;
    /* A worker that its parent terminated may have sent it the error first. */
    if (has_tie && job->has_failed && ending == EFFECT_FALLBACK)
        ending = EFFECT_ERROR;
    EACH (const struct finding, finding, findings)
        if (finding->severity == SEVERITY_CAUSE && finding->when.order > last &&
            (!has_tie || finding->basis == BASIS_MESSAGE))
            last = finding->when.order;
    EACH (struct finding, finding, findings) {
        if (finding->severity != SEVERITY_CAUSE) {
            finding->basis = BASIS_NONE;
            continue;
        }
        finding->effect = finding->when.order == last ? ending : EFFECT_FALLBACK;
        if (finding->effect == EFFECT_FALLBACK)
            finding->basis = fitting_message(fallbacks_of(facts->process), finding) ? BASIS_MESSAGE
                                                                                    : BASIS_TRACE;
        if (finding->basis == BASIS_TIMING)
            add_evidence(finding, "caution",
                         "that this ended the program is a guess, from the order of events");
    }
}

/* A job that ends with its own error overrules what a process said on the way. */
static const struct final_error *error_to_explain(const struct facts *facts,
                                                  const struct job_outcome *job)
{
    bool has_failed = exited_with_failure(facts->process);
    if (job->has_failed && (is_own_error(&job->error) || !has_failed || !facts->error.kind))
        return &job->error;
    return has_failed ? &facts->error : NULL;
}

void attribute_findings(const struct facts *facts, const struct job_outcome *job,
                        LIST(struct finding) findings)
{
    const struct final_error *error = error_to_explain(facts, job);
    bool is_check = facts->model->trace->check;
    LIST(const struct message_match) said = error ? failures_in(error) : EMPTY_LIST;
    list_add_all(&said, fallbacks_of(facts->process));
    EACH (struct finding, finding, findings)
        finding->basis = error && is_tied_to(error, finding) ? BASIS_MESSAGE : BASIS_TRACE;
    EACH (struct finding, finding, findings) {
        /* A check's steps are judged by their rows. */
        if (is_check || finding->severity == SEVERITY_NOTE)
            continue;
        if (finding->severity == SEVERITY_WARNING && !finding->load && !has_tied_cause(findings) &&
            is_confirmed_by(said, finding))
            finding->severity = SEVERITY_CAUSE;
        if (error && finding->basis != BASIS_MESSAGE &&
            (finding->severity == SEVERITY_CAUSE || finding->makes_verdict_unknown))
            apply(judge(facts, job, error, finding), finding);
    }
    assign_effects(facts, job, findings);
}
