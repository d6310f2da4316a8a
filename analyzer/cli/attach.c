#include "cli/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/exit_codes.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/output.h"
#include "collect/collect.h"
#include "collect/job.h"
#include "events.h"
#include "findings/report.h"
#include "store/output_name.h"
#include "store/state.h"
#include "store/trace_text.h"
#include "store/traces.h"
#include "unwind/threads.h"

/* How the notebook extension says when its cell began, in microseconds since the epoch. */
#define SINCE_VARIABLE "CUDAWHY_SINCE"

static _Noreturn void collect_inside(struct job *job, struct list threads, int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    FILE *out = fdopen(output, "w");
    struct streams streams = enter_job(job);
    if (out)
        collect_trace(
            streams,
            (struct trace_source){.snapshot = &job->snapshot, .threads = name_threads(threads)},
            out);
    _exit(out && fclose(out) == 0 ? 0 : 1);
}

/* In a child, since there is no way back out of the job's root. Returns NULL, or what went wrong.
 */
static const char *collect_job(struct job *job, struct list threads, struct trace_text *text)
{
    char bytes[1 << 16];
    int ends[2];
    int status = 0;
    signal(SIGCHLD, SIG_DFL);
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return format("cannot start a process: %s", strerror(errno));
    if (child == 0) {
        close(ends[0]);
        collect_inside(job, threads, ends[1]);
    }
    close(ends[1]);
    FILE *out = trace_text_writer(text);
    for (ssize_t count; out && (count = read(ends[0], bytes, sizeof bytes)) > 0;)
        fwrite(bytes, 1, (size_t)count, out);
    close(ends[0]);
    bool is_whole = out && fclose(out) == 0;
    waitpid(child, &status, 0);
    return is_whole && status == 0 ? NULL : "looking at its files failed";
}

static int64_t pid_in(const struct options *options)
{
    const char *word = options->operand_count == 1 ? options->operands[0] : "";
    return strlen(word) < 10 && !word[strspn(word, "0123456789")] ? leading_number(word) : -1;
}

/* A process that calls watch() leaves a file for each child, and may never use the launcher. */
static void prune_bare_events(void)
{
    /* A directory that the user named is theirs to clear. */
    unsetenv(EVENTS_FOLDER_VARIABLE);
    struct latest latest = state_latest();
    if (latest.holds_many_runs)
        state_prune(path_dirname(latest.path));
}

int attach_main(const struct options *options)
{
    struct destination destination = {0};
    struct trace_text text = {0};
    struct list threads = {0};
    struct job job;
    const char *refusal = NULL;
    int64_t pid = pid_in(options);
    if (pid <= 0) {
        complain("`attach` takes the id of one process; see `cudawhy attach --help`");
        return STATUS_BAD_INPUT;
    }
    const char *error = read_job(pid, &job);
    const char *output =
        options->output && !error
            ? name_output(options->output, rank_of(job.processes.items[0]), job.snapshot.pid).path
            : NULL;
    const char *unwritable = output ? destination_open(&destination, output) : NULL;
    if (!unwritable && !error) {
        job.snapshot.failed = options->failed;
        job.since = strtoll(or_else(getenv(SINCE_VARIABLE), ""), NULL, 10);
        for (size_t i = 0; options->stacks && i < job.processes.count; i++)
            list_add_all(&threads, walk_threads(job.processes.items[i], &refusal));
        error = collect_job(&job, threads, &text);
    }
    if (!unwritable && !error && output)
        unwritable = destination_write(&destination, text);
    if (error)
        complain(format("cannot attach to %ld: %s", pid, error));
    if (unwritable)
        complain(format("cannot write %s: %s", output, unwritable));
    const struct model *model = text.size && !error ? model_from_memory(text) : NULL;
    if (!model)
        return STATUS_BAD_INPUT;
    const struct report *report = diagnose(model);
    options->format->render_report(stdout, report,
                                   style_for(stdout, options, unwritable ? NULL : output));
    int status = finish_output(status_of_report(report));
    prune_bare_events();
    if (refusal)
        complain(format("cannot take the stacks of %ld: %s", pid, refusal));
    return refusal || unwritable ? STATUS_BAD_INPUT : status;
}
