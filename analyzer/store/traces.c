#include "store/traces.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/messages.h"
#include "base/quote.h"
#include "base/system.h"
#include "base/text.h"
#include "collect/collect.h"
#include "events/streams.h"
#include "model/model.h"
#include "os/fs.h"
#include "store/state.h"
#include "store/trace_text.h"
#include "trace/trace.h"

struct trace_text collect_to_memory(struct streams streams, struct trace_source source)
{
    struct trace_text text = {0};
    FILE *out = trace_text_writer(&text);
    if (out) {
        collect_trace(streams, source, out);
        fclose(out);
    }
    return text;
}

/* Takes over the file, which may be NULL with errno set. */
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

/* Through the same reader as a saved trace, so that the two reports cannot differ. */
const struct model *model_from_memory(struct trace_text text)
{
    const char *error = NULL;
    const struct model *model =
        model_from_file(trace_text_consumer(&text), "the new trace", true, &error);
    if (error)
        complain(error);
    return model;
}

const char *read_events(const char *dir, struct streams *streams)
{
    const char *error = streams_read(dir, streams);
    if (!error && !streams->all.count)
        error = streams->unreadable || streams->not_begun
                    ? "none of its event files is readable and whole"
                    : "it holds no cudawhy traces or events";
    return error ? format("cannot read %s: %s", dir, error) : NULL;
}

/* Collecting opens the paths that events name, which mean something only where they were made. */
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
            *error = format("%s holds raw events from another user, boot or container; run "
                            "`cudawhy collect %s -o TRACE` there, and report on that",
                            dir, shell_word(dir));
            return NULL;
        }
    }
    struct trace_text text = collect_to_memory(streams, (struct trace_source){0});
    arena_release(before_collecting);
    return model_from_file(trace_text_consumer(&text), dir, true, error);
}

struct opened try_trace(const char *path)
{
    struct latest chosen = path ? (struct latest){.path = path} : state_latest();
    struct opened opened = {0};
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

struct opened open_trace(const char *path)
{
    struct opened opened = try_trace(path);
    if (opened.error)
        complain(opened.error);
    return opened;
}

static char *temporary_name(const char *path)
{
    return path_join(path_dirname(path), ".cudawhy-XXXXXX");
}

const char *destination_open(struct destination *destination, const char *path)
{
    struct stat status;
    bool is_there = stat(path, &status) == 0;
    /* /dev/stdout and /dev/fd/N may lead to a regular file, which is not ours to replace. */
    bool is_descriptor = starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/");
    *destination = (struct destination){.path = path, .descriptor = -1};
    if (ends_with(path, "/"))
        return strerror(EISDIR);
    if (is_descriptor || (is_there && !S_ISREG(status.st_mode))) {
        int opened = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_APPEND);
        if (opened < 0)
            return strerror(errno);
        destination->descriptor = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(opened);
        return NULL;
    }
    char *trial = temporary_name(path);
    int descriptor = mkostemp(trial, O_CLOEXEC);
    if (descriptor < 0)
        return strerror(errno);
    close(descriptor);
    unlink(trial);
    return NULL;
}

const char *destination_write(const struct destination *destination, struct trace_text text)
{
    struct bytes content = {text.bytes, text.size};
    if (destination->descriptor >= 0)
        return write_and_close(destination->descriptor, content);
    char *temporary = temporary_name(destination->path);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return strerror(errno);
    const char *error = write_and_close(descriptor, content);
    if (!error && rename(temporary, destination->path) != 0)
        error = strerror(errno);
    if (error)
        unlink(temporary);
    return error;
}
