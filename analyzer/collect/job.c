#include "collect/job.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/system.h"
#include "elf/program.h"
#include "events.h"
#include "events/exited_filter.h"
#include "nvidia/libraries.h"
#include "os/fs.h"
#include "os/subprocess.h"

enum { MAX_ARGUMENTS = 24 };

/* setproctitle writes over what /proc shows. */
static bool has_variables(const struct running *process)
{
    const char *first = list_at(&process->env, 0);
    return !first || (contains(first, "=") && !equal(list_at(&process->env, 1), ""));
}

/* A job that asks about itself has handed us its own. */
static struct running *with_variables(struct running *process)
{
    if (process && process->pid == getppid() && !has_variables(process))
        process->env = own_variables();
    return process;
}

const char *read_job(int64_t pid, struct job *job)
{
    const char *error = NULL;
    pid = process_of_thread(pid) ? process_of_thread(pid) : pid;
    *job = (struct job){.snapshot = {.pid = pid, .time = microseconds_now()}};
    list_add(&job->processes, with_variables(read_running(pid, &error)));
    struct list descendants = error ? (struct list){0} : descendants_of(pid);
    EACH (const char, name, descendants) {
        const char *problem = NULL;
        list_add(&job->processes, read_running(leading_number(name), &problem));
        if (problem && is_closed_to_us(leading_number(name)))
            list_add(&job->snapshot.shortfalls,
                     format("its descendant %s could not be read: %s", name, problem));
    }
    return error;
}

static bool is_library(const struct mapping *mapping)
{
    return mapping->is_code && *mapping->path == '/' && !starts_with(mapping->path, "/memfd:") &&
           !starts_with(mapping->path, "/dev/zero") && !starts_with(mapping->path, "/SYSV");
}

static bool has_mapped(const struct running *process, bool (*is_wanted)(const char *))
{
    EACH (const struct mapping, mapping, process->mappings)
        if (is_library(mapping) && is_wanted(mapping->path))
            return true;
    return false;
}

static bool is_nvidias(const char *path)
{
    return family_of(path);
}

static bool is_the_shim(const char *path)
{
    return equal(path_basename(path), SHIM_NAME);
}

/* What was asked for may be only the tool that started the container. */
static const struct running *main_process(const struct job *job)
{
    const struct running *first = job->processes.items[0];
    EACH (const struct running, process, job->processes)
        if (has_mapped(process, is_nvidias))
            return process;
    EACH (const struct running, process, job->processes)
        if (!equal(process->root, first->root))
            return list_last(&job->processes);
    return first;
}

/* A chroot, so that absolute links and the loader's cache mean what they do to the job. */
static const char *enter_root(const struct running *process)
{
    int root = open(format("/proc/%ld/root", process->thread), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return strerror(errno);
    bool has_entered = fchdir(root) == 0 &&
                       (chroot(".") == 0 || (unshare(CLONE_NEWUSER) == 0 && chroot(".") == 0));
    close(root);
    return has_entered ? NULL : "that takes root, or leave to make a user namespace";
}

static void take_variables(const struct running *process)
{
    struct list names = split("HOME PATH XDG_STATE_HOME PYTHONUSERBASE KUBERNETES_SERVICE_HOST "
                              "APPTAINER_CONTAINER SINGULARITY_CONTAINER",
                              " ");
    /* Ours are then the best guess. */
    if (!has_variables(process) && process->uid == geteuid())
        return;
    EACH (const char, name, names) {
        const char *value = variable_in(process->env, name);
        if (value)
            setenv(name, value, 1);
        else
            unsetenv(name);
    }
}

static const struct running *asked_for_its_variables;

static const char *its_variable(const char *name)
{
    return variable_in(asked_for_its_variables->env, name);
}

struct rank rank_of(const struct running *process)
{
    asked_for_its_variables = process;
    return rank_from(its_variable);
}

static void write_start(FILE *out, const struct job *job, const struct running *process)
{
    static const char *const variables[] = {RECORDED_VARIABLES};
    struct list env = {0};
    struct list argv = process->argv;
    int64_t parent = 0;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (variable_in(process->env, variables[i]))
            list_add(&env, format("%s=%s", variables[i], variable_in(process->env, variables[i])));
    EACH (const struct running, other, job->processes)
        parent = other->pid == process->status.ppid ? other->pid : parent;
    struct rank rank = rank_of(process);
    raw_begin(out, "start");
    raw_number(out, "time", process->status.started);
    raw_number(out, "started", process->status.started);
    raw_text(out, "host", host_name());
    raw_number(out, "pid", process->pid);
    raw_number(out, "ppid", parent);
    raw_number(out, "uid", process->uid);
    raw_text(out, "program", process->program);
    /* Only the name that it was run by shows a virtual environment. */
    raw_text(out, "invoked_as", argv.count ? find_on_path(argv.items[0]) : NULL);
    raw_text(out, "cwd", process->cwd);
    raw_number(out, "rank", rank.number);
    raw_number(out, "ranks", rank.count);
    raw_items(out, "env", env);
    raw_end(out);
    argv.count = argv.count > MAX_ARGUMENTS ? MAX_ARGUMENTS : argv.count;
    raw_begin(out, "arguments");
    raw_number(out, "time", process->status.started);
    raw_items(out, "argv", argv);
    raw_end(out);
}

/* From the top down, which is roughly the order in which they were loaded. */
static struct list libraries_of_process(const struct running *process)
{
    struct table seen = {0};
    struct list libraries = {0};
    for (size_t i = process->mappings.count; i-- > 0;) {
        const struct mapping *mapping = process->mappings.items[i];
        if (!is_library(mapping) || equal(mapping->path, process->program) ||
            table_get(&seen, mapping->path))
            continue;
        table_set(&seen, mapping->path, mapping);
        list_add(&libraries, mapping);
    }
    return libraries;
}

static struct stream *made_up_stream(const struct job *job, const struct running *process,
                                     bool is_elsewhere)
{
    struct list libraries = {0};
    struct raw_buffer buffer;
    FILE *out = raw_buffer_open(&buffer);
    if (!out)
        return NULL;
    write_start(out, job, process);
    list_add(&libraries, NEW(struct mapping, .path = ""));
    list_add_all(&libraries, libraries_of_process(process));
    for (size_t i = 0; i < libraries.count; i++) {
        const struct mapping *library = libraries.items[i];
        raw_begin(out, "map");
        raw_number(out, "time", process->status.started);
        raw_number(out, "object", (int64_t)i + 1);
        raw_text(out, "path", library->path);
        /* No file has this size, so whatever has that name now is not taken for it. */
        if (library->is_deleted || (is_elsewhere && i))
            raw_number(out, "size", -1);
        raw_end(out);
    }
    struct stream *stream = stream_from(raw_buffer_close(&buffer));
    stream->path = format("/proc/%ld", process->pid);
    return stream;
}

/* As the shim chooses among them. */
static struct list events_dirs_of(const struct running *process)
{
    struct list dirs = {0};
    const char *named = or_else(variable_in(process->env, LENT_FOLDER_VARIABLE),
                                variable_in(process->env, EVENTS_FOLDER_VARIABLE));
    const char *state =
        or_else(variable_in(process->env, "XDG_STATE_HOME"), getenv("XDG_STATE_HOME"));
    const char *home = or_else(variable_in(process->env, "HOME"), getenv("HOME"));
    list_add(&dirs, named && *named ? path_join(process->cwd, named) : NULL);
    /* One that it set itself does not show in /proc, but a cudawhy that it starts has it. */
    list_add(&dirs, starts_with(getenv(EVENTS_FOLDER_VARIABLE), "/")
                        ? getenv(EVENTS_FOLDER_VARIABLE)
                        : NULL);
    list_add(&dirs, state ? format("%s" STATE_UNDER_XDG BARE_EVENTS_FOLDER, state) : NULL);
    list_add(&dirs, home ? format("%s" STATE_UNDER_HOME BARE_EVENTS_FOLDER, home) : NULL);
    list_add(&dirs, format(STATE_BEFORE_UID "%ld" BARE_EVENTS_FOLDER, process->uid));
    return dirs;
}

struct shelves {
    struct table by_dir;
    struct list streams;
};

static struct stream *recorded_stream(struct shelves *shelves, const struct running *process)
{
    struct list dirs = events_dirs_of(process);
    struct stream *latest = NULL;
    EACH (const char, dir, dirs) {
        struct streams *streams = table_get(&shelves->by_dir, dir);
        if (!streams) {
            table_set(&shelves->by_dir, dir, streams = NEW(struct streams, 0));
            streams_read(dir, streams);
            list_add_all(&shelves->streams, streams->all);
        }
        EACH (struct stream, stream, streams->all)
            if (stream->start->pid == process->inner_pid &&
                stream->start->started > process->status.started - START_TIME_TOLERANCE_US &&
                equal(stream->origin->start->program, process->program))
                latest = stream;
        if (latest)
            break;
    }
    return latest;
}

static struct live *live_of(const struct running *process, bool has_events)
{
    struct live *live = NEW(struct live, .pid = process->pid, .has_events = has_events,
                            .devices = process->devices);
    struct list libraries = libraries_of_process(process);
    EACH (const struct mapping, library, libraries)
        list_add(&live->replaced, library->is_deleted ? library->path : NULL);
    return live;
}

/* The job's processes that have ended tell of it too, and so do those that it was forked from. */
static void add_relatives(struct list *chosen, struct list recorded)
{
    EACH (struct stream, stream, recorded) {
        if (!stream->is_borrowed && stream->relative && stream->relative->is_borrowed) {
            stream->is_borrowed = true;
            list_add(chosen, stream);
        }
    }
    EACH (const struct stream, stream, *chosen) {
        struct stream *parent = (struct stream *)stream->relative;
        if (stream->start->forked_from && parent && !parent->is_borrowed) {
            parent->is_borrowed = true;
            list_add(chosen, parent);
        }
    }
}

struct streams enter_job(struct job *job)
{
    const struct running *main = main_process(job);
    const char *root = own_root();
    struct shelves shelves = {0};
    struct streams streams = {0};
    if (!equal(main->root, root) || main->uid != geteuid())
        subprocess_disable();
    const char *error = equal(main->root, root) ? NULL : enter_root(main);
    if (error)
        list_add(&job->snapshot.shortfalls,
                 format("the job has a root of its own, which could not be entered: %s", error));
    root = error ? root : main->root;
    take_variables(main);
    EACH (const struct running, process, job->processes) {
        bool is_elsewhere = !equal(process->root, root);
        struct stream *stream = has_mapped(process, is_the_shim) && !is_elsewhere
                                    ? recorded_stream(&shelves, process)
                                    : NULL;
        struct live *live = live_of(process, stream);
        if (!stream && !(stream = made_up_stream(job, process, is_elsewhere)))
            continue;
        stream->live = live;
        stream->is_borrowed = true;
        stream->is_elsewhere = is_elsewhere;
        list_add(&streams.all, stream);
    }
    add_relatives(&streams.all, shelves.streams);
    list_sort(&streams.all, compare_starts);
    if (job->since)
        streams.all = without_exited_processes(streams.all, job->since);
    return streams;
}
