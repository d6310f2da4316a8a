#include "launch/attempt.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/messages.h"
#include "base/system.h"
#include "base/text.h"
#include "elf/program.h"
#include "events.h"
#include "events/streams.h"
#include "findings/report.h"
#include "launch/crash_guard.h"
#include "launch/preload.h"
#include "launch/supervise.h"
#include "os/fs.h"
#include "store/output_name.h"
#include "store/state.h"
#include "store/traces.h"

enum { GRACE_NANOSECONDS = 100 * 1000 * 1000 };

static struct run describe_run(char **command, struct program program)
{
    static const char *const variables[] = {RECORDED_VARIABLES};

    struct run run = {.program = program.path, .untraced = program.obstacle, .cwd = real_path(".")};
    run.host = host_name();
    run.rank = own_rank().number;
    run.ranks = own_rank().count;
    for (char **word = command; *word; word++)
        list_add(&run.argv, *word);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (getenv(variables[i]))
            list_add(&run.env, format("%s=%s", variables[i], getenv(variables[i])));
    return run;
}

const char *attempt_prepare(struct attempt *attempt, char **command)
{
    const char *error = NULL;
    struct program program = inspect_program(command[0]);
    *attempt = (struct attempt){.command = command,
                                .run = describe_run(command, program),
                                .dir = state_new_run(own_rank().count > 1, &error),
                                .destination = {.descriptor = -1}};
    if (attempt->dir && !program.rejects_shim &&
        (error = preload_shim(attempt->dir, program.uses_asan)))
        rmdir(attempt->dir);
    return error;
}

void attempt_choose_output(struct attempt *attempt, const char *pattern)
{
    struct output_name name = name_output(pattern, own_rank(), getpid());
    const char *path = or_else(name.ranks_own, name.path);
    const char *error = destination_open(&attempt->destination, path);
    if (!error) {
        attempt->shared_path = name.ranks_own ? name.path : NULL;
        return;
    }
    complain(format("cannot write %s: %s; the trace will go to %s instead", path, error,
                    path_dirname(attempt->dir)));
    attempt->destination.path = NULL;
}

/* Returns where the trace went, or NULL. A path that fails falls back on the state directory. */
static const char *save(struct trace_text text, const struct destination *chosen,
                        const char *run_dir)
{
    const char *in_state = format("%s" TRACE_SUFFIX, run_dir);
    const char *error = chosen->path ? destination_write(chosen, text) : NULL;
    if (error)
        complain(format("cannot write %s: %s", chosen->path, error));
    /* The link is for a later `cudawhy report` with no argument. */
    const char *real =
        chosen->path && !error && chosen->descriptor < 0 ? real_path(chosen->path) : NULL;
    if (real && symlink(real, in_state) == 0)
        return chosen->path;
    const char *state_error = destination_write(&(struct destination){in_state, -1}, text);
    if (chosen->path && !error)
        return chosen->path;
    if (state_error)
        complain(format("cannot write %s: %s", in_state, state_error));
    return state_error ? NULL : in_state;
}

static struct trace_text collect_run(struct trace_source source, const char *run_dir)
{
    const void *before_collecting = arena_mark();
    struct streams streams;
    const char *error = streams_read(run_dir, &streams);
    /* A job put in the background as the command ends needs a moment to show itself. */
    if (streams_lack_a_child(streams)) {
        nanosleep(&(struct timespec){.tv_nsec = GRACE_NANOSECONDS}, NULL);
        arena_release(before_collecting);
        error = streams_read(run_dir, &streams);
    }
    if (error)
        complain(format("cannot read %s: %s", run_dir, error));
    struct trace_text text = collect_to_memory(streams, source);
    arena_release(before_collecting);
    return text;
}

void attempt_diagnose(struct attempt *attempt, const struct check_results *results)
{
    struct trace_text text =
        collect_run((struct trace_source){.run = results ? NULL : &attempt->run, .check = results},
                    attempt->dir);
    attempt->trace_path = save(text, &attempt->destination, attempt->dir);
    if (attempt->shared_path)
        destination_write(&(struct destination){attempt->shared_path, -1}, text);
    const struct model *model = model_from_memory(text);
    attempt->report = model ? diagnose(model) : NULL;
}

const char *attempt_run(struct attempt *attempt, bool may_follow)
{
    crash_guard_remove();
    struct child child = supervise(attempt->command, attempt->destination.descriptor, may_follow);
    if (child.pid < 0)
        return format("cannot start a process: %s", strerror(errno));
    attempt->child = child;
    if (child.exec_error) {
        rmdir(attempt->dir);
        return NULL;
    }
    crash_guard_install(child.wait_status, attempt->dir);
    attempt->run.pid = child.pid;
    attempt->run.ended = microseconds_now();
    attempt->run.status = WIFEXITED(child.wait_status) ? WEXITSTATUS(child.wait_status) : 0;
    attempt->run.signal = WIFSIGNALED(child.wait_status) ? WTERMSIG(child.wait_status) : 0;
    attempt_diagnose(attempt, NULL);
    return NULL;
}

void attempt_tidy(const struct attempt *attempt)
{
    if (!attempt->report)
        return;
    if (attempt->trace_path && !attempt->report->is_unfinished)
        state_remove_events(attempt->dir);
    /* Of a thousand ranks that share a home, one tidies it. */
    if (!attempt->run.rank)
        state_prune(path_dirname(attempt->dir));
}
