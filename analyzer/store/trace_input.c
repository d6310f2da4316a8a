#include "store/trace_input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/messages.h"
#include "base/quote.h"
#include "base/text.h"
#include "collect/collect.h"
#include "events/latest_tree.h"
#include "events/streams.h"
#include "model/build.h"
#include "os/fs.h"
#include "store/latest_run.h"
#include "store/trace_buffer.h"
#include "trace/read.h"
#include "trace/trace.h"

struct trace_buffer collect_to_memory(struct streams streams, struct trace_source source)
{
    struct trace_buffer buffer = {0};
    FILE *out = trace_buffer_writer(&buffer);
    if (out) {
        collect_trace(streams, source, out);
        fclose(out);
    }
    return buffer;
}

/* Closes `in`, which may be NULL with errno set. A trace that `is_ours` has no size limit. */
static const struct model *model_from_file(FILE *in, const char *name, bool is_ours,
                                           const char **error)
{
    struct trace *trace = arena_allocate(sizeof *trace);
    const char *problem = !in ? strerror(errno)
                          : is_ours || equal(getenv(NO_LIMIT_VARIABLE), "1")
                              ? trace_read_without_limits(in, trace)
                              : trace_read(in, trace);
    if (in && in != stdin)
        fclose(in);
    if (problem)
        *error = format("cannot read %s: %s", name, problem);
    return problem ? NULL : model_build(trace);
}

/* Uses the same reader as a saved trace does, so that the two reports cannot differ. */
const struct model *model_from_memory(struct trace_buffer buffer)
{
    const char *error = NULL;
    const struct model *model =
        model_from_file(trace_buffer_reader(&buffer), "the new trace", true, &error);
    if (error)
        complain(error);
    return model;
}

const char *read_events(const char *dir, struct streams *streams)
{
    const char *error = streams_read(dir, streams);
    if (!error && !streams->all.count)
        error = streams->unreadable || streams->not_begun
                    ? "none of its event files is readable and complete"
                    : "it contains no cudawhy traces or events";
    return error ? format("cannot read %s: %s", dir, error) : NULL;
}

/* Collecting opens the paths in the events, which are valid only where they were recorded. */
static const struct model *model_from_dir(const char *dir, bool latest_run_only, const char **error)
{
    const void *before_collecting = arena_mark();
    struct streams streams;
    if ((*error = read_events(dir, &streams)))
        return NULL;
    if (latest_run_only)
        streams = streams_of_latest_tree(streams);
    EACH (const struct stream, stream, streams.all) {
        if (stream->root == stream && !stream_is_from_here(stream)) {
            *error = format("%s contains raw events from another user, boot or container; run "
                            "`cudawhy collect %s -o TRACE` there, and report on that",
                            dir, shell_word(dir));
            return NULL;
        }
    }
    struct trace_buffer buffer = collect_to_memory(streams, (struct trace_source){0});
    arena_release(before_collecting);
    return model_from_file(trace_buffer_reader(&buffer), dir, true, error);
}

struct opened_trace try_open_trace(const char *path)
{
    struct latest_run chosen = path ? (struct latest_run){.path = path} : find_latest_run();
    struct opened_trace opened = {0};
    if (!chosen.path) {
        opened.error =
            "nothing has been recorded yet; run `cudawhy COMMAND` first, or name a trace";
    } else if (equal(chosen.path, "-")) {
        opened.model = model_from_file(stdin, "standard input", false, &opened.error);
    } else if (is_dir(chosen.path)) {
        opened.model = model_from_dir(chosen.path, chosen.holds_many_runs, &opened.error);
    } else {
        opened.model = model_from_file(fopen(chosen.path, "re"), chosen.path, !path, &opened.error);
        opened.trace_path = chosen.path;
    }
    return opened;
}

struct opened_trace open_trace(const char *path)
{
    struct opened_trace opened = try_open_trace(path);
    if (opened.error)
        complain(opened.error);
    return opened;
}
