#include "cli/run.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/exit_codes.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/output.h"
#include "launch/attempt.h"
#include "launch/crash_guard.h"
#include "launch/retry.h"
#include "launch/supervise.h"

static int complain_of_exec(const char *command, int error)
{
    complain(format("cannot run '%s': %s", command, strerror(error)));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

/* The job matters more than the diagnosis. */
static int run_untraced(const struct options *options, const char *reason)
{
    char **command = options->operands;
    complain(format("running %s without tracing%s%s: %s", command[0],
                    options->has_fail_on ? " or --fail-on" : "",
                    options->retry ? ", and so only once" : "", reason));
    execvp(command[0], command);
    return complain_of_exec(command[0], errno);
}

/* `heading` may be NULL. */
static void print_report(const struct attempt *attempt, const struct options *options,
                         const char *heading)
{
    if (!attempt->report)
        return;
    /* In one write, so that the reports of ranks that share a terminal do not interleave. */
    static char buffer[1 << 16];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    struct style style = style_for(stderr, options, attempt->trace_path);
    style.events_dir = attempt->report->is_unfinished ? attempt->dir : NULL;
    if (heading)
        fprintf(stderr, "\n--- %s ---\n", heading);
    options->format->render_report(stderr, attempt->report, style);
    fflush(stderr);
}

static void print_report_with_remark(const struct attempt *attempt, const struct options *options,
                                     const char *remark)
{
    if (options->format->is_one_document)
        complain(remark);
    print_report(attempt, options, NULL);
    if (!options->format->is_one_document)
        complain(remark);
}

static const char *describe_outcome(const struct retry *retry)
{
    struct list parts = {0};
    EACH (const struct finding, cause, retry->causes)
        list_add_text_once(&parts,
                           format("the fix for %s is %sverified", cause->code,
                                  cause->fix.confidence == CONFIDENCE_VERIFIED ? "" : "not "));
    return join(parts, "; ");
}

static void print_both_runs(const struct attempt *first, const struct attempt *second,
                            const struct retry *retry, const struct options *options)
{
    if (options->format->is_one_document) {
        const char *trace =
            second->trace_path ? format("; the second run's trace is %s", second->trace_path) : "";
        print_report_with_remark(first, options, format("%s%s", describe_outcome(retry), trace));
        return;
    }
    print_report(first, options, "first run");
    print_report(second, options, format("second run: %s", describe_outcome(retry)));
}

static bool must_fail(const struct report *report, const struct options *options)
{
    const struct finding *gravest = report ? list_at(&report->findings, 0) : NULL;
    return options->has_fail_on && gravest && gravest->severity <= options->fail_on;
}

static int end_as(const struct attempt *attempt, const struct options *options)
{
    attempt_tidy(attempt);
    if (attempt->child.wait_status == 0 && must_fail(attempt->report, options))
        return STATUS_CAUSE;
    end_like(attempt->child.wait_status);
}

static int retry_and_report(const struct attempt *first, char **environment,
                            const struct options *options)
{
    struct attempt second;
    struct retry retry = retry_with_fixes(first, environment, &second);
    if (retry.obstacle) {
        print_report_with_remark(first, options, format("not retried: %s", retry.obstacle));
        return end_as(first, options);
    }
    int error = second.child.exec_error;
    int exec_status = error ? complain_of_exec(second.command[0], error) : 0;
    print_both_runs(first, &second, &retry, options);
    attempt_tidy(first);
    return error ? exec_status : end_as(&second, options);
}

int run_main(const struct options *options)
{
    if (!options->operand_count) {
        complain("there is no command to run; see `cudawhy --help`");
        return STATUS_RUN_FAILED;
    }
    if (options->has_fail_on)
        crash_guard_fail_closed();
    char **environment = copy_environment();
    struct attempt first;
    const char *error = attempt_prepare(&first, options->operands);
    if (error)
        return run_untraced(options, error);
    if (options->output)
        attempt_choose_output(&first, options->output);
    if ((error = attempt_run(&first, options->retry))) {
        environ = environment;
        rmdir(first.dir);
        return run_untraced(options, error);
    }
    if (first.child.exec_error)
        return complain_of_exec(first.command[0], first.child.exec_error);
    if (options->retry)
        return retry_and_report(&first, environment, options);
    print_report(&first, options, NULL);
    return end_as(&first, options);
}
