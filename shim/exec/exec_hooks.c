/* All of this runs in vfork children too, which share their parent's memory. */
#include "exec/exec_hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <unistd.h>

#include "exec/program_path.h"
#include "record/event_counter.h"
#include "record/process_state.h"
#include "record/stream.h"
#include "rt/next_symbol.h"

enum { MOST_BYTES_ON_STACK = 512, LONGEST_PATH = 1024 };

enum way { EXECV, EXECVE, EXECVP, EXECVPE, FEXECVE, EXECVEAT, SPAWN, SPAWNP };

struct launch {
    enum way way;
    const char *path;
    char *const *arguments;
    char *const *environment;
    int descriptor, flags;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

/* Not in the headers before glibc 2.34. */
int execveat(int descriptor, const char *path, char *const arguments[], char *const environment[],
             int flags);

__attribute__((noinline)) void execs_record(const struct handover *handover, long pid,
                                            int64_t since)
{
    if (!process_is_recording() || !handover->target.program)
        return;
    char folder[LONGEST_PATH];
    struct event event;
    event_begin(&event, "exec");
    event_text(&event, "path", handover->target.program);
    event_text(&event, "cwd", SYS(getcwd, folder, sizeof folder) > 0 ? folder : NULL);
    event_number_if_set(&event, "pid", pid);
    event_number_if_set(&event, "since", since);
    event_number_if_set(&event, "lent", handover->kind == HANDOVER_LEND);
    event_text(&event, "untraced", handover->target.obstacle);
    event_environment(&event, handover->given);
    event_write(&event);
}

__attribute__((noinline)) static void record_failure(int error)
{
    if (!process_is_recording())
        return;
    struct event event;
    event_begin(&event, "exec_failed");
    event_number(&event, "pid", SYS(getpid));
    event_number(&event, "status", error);
    event_write(&event);
}

static bool is_spawn(const struct launch *launch)
{
    return launch->way == SPAWN || launch->way == SPAWNP;
}

/* Our hook makes the name exist under a glibc that lacks the function. */
static int execveat_anyhow(const struct launch *launch, char *const *environment)
{
    if (NEXT(execveat))
        return NEXT(execveat)(launch->descriptor, launch->path, launch->arguments, environment,
                              launch->flags);
    errno = (int)-SYS(execveat, launch->descriptor, launch->path, launch->arguments, environment,
                      launch->flags);
    return -1;
}

static int perform(const struct launch *launch, char *const *environment)
{
    bool is_unchanged = environment == launch->environment;
    switch (launch->way) {
    case EXECV:
    case EXECVE:
        return launch->way == EXECV && (is_unchanged || !NEXT_IS_GLIBCS(execv))
                   ? NEXT(execv)(launch->path, launch->arguments)
                   : NEXT(execve)(launch->path, launch->arguments, environment);
    case EXECVP:
    case EXECVPE:
        return launch->way == EXECVP && (is_unchanged || !NEXT_IS_GLIBCS(execvp))
                   ? NEXT(execvp)(launch->path, launch->arguments)
                   : NEXT(execvpe)(launch->path, launch->arguments, environment);
    case FEXECVE:
        return NEXT(fexecve)(launch->descriptor, launch->arguments, environment);
    case EXECVEAT:
        return execveat_anyhow(launch, environment);
    case SPAWN:
    case SPAWNP:
        break;
    }
    return (launch->way == SPAWN ? NEXT(posix_spawn) : NEXT(posix_spawnp))(
        launch->child, launch->path, launch->actions, launch->attributes, launch->arguments,
        environment);
}

/* A vfork child that succeeds leaves its mapping in the parent, whose thread then uses it again. */
static _Thread_local struct {
    void *memory;
    size_t size;
} scratch;

static void release_scratch(void)
{
    if (scratch.size)
        SYS(munmap, scratch.memory, scratch.size);
    scratch.size = 0;
}

static void *scratch_of(size_t size)
{
    if (scratch.size < size) {
        release_scratch();
        scratch.memory = map_memory(size);
        scratch.size = scratch.memory ? size : 0;
    }
    return scratch.memory;
}

__attribute__((noinline)) static int perform_with_handover(const struct launch *launch,
                                                           const struct handover *handover)
{
    void *on_stack[MOST_BYTES_ON_STACK / sizeof(void *)];
    void *memory = handover->size <= sizeof on_stack ? on_stack : scratch_of(handover->size);
    int result =
        perform(launch, memory ? handover_environment(handover, memory) : launch->environment);
    if (memory != on_stack)
        release_scratch();
    /* What we added must not be what breaks the limit. */
    if (handover->kind == HANDOVER_LEND && (is_spawn(launch) ? result : errno) == E2BIG)
        return perform(launch, launch->environment);
    return result;
}

static const char *find_program(const struct launch *launch, struct buffer *path)
{
    enum way way = launch->way;
    if (is_spawn(launch) && launch->path && (way == SPAWN || text_contains(launch->path, "/")))
        return find_after_actions(launch->actions, launch->path, path);
    if (way == EXECVP || way == EXECVPE || way == SPAWNP)
        return find_on_path(launch->path, path);
    if (way == FEXECVE)
        return find_by_descriptor(launch->descriptor, "", path);
    if (way == EXECVEAT && launch->descriptor != AT_FDCWD && launch->path && *launch->path != '/')
        return find_by_descriptor(launch->descriptor, launch->path, path);
    return launch->path;
}

static int replace_this_program(const struct launch *launch)
{
    char bytes[LONGEST_PATH];
    const char *path = find_program(launch, &BUFFER_OVER(bytes));
    /* Callers try each folder of PATH in turn; only a file that is there counts. */
    if (!path || !is_runnable(path))
        return perform(launch, launch->environment);
    struct handover handover = handover_plan(path, launch->arguments, launch->environment);
    if (process_is_own())
        tally_flush();
    execs_record(&handover, SYS(getpid), 0);
    int result = perform_with_handover(launch, &handover);
    record_failure(errno);
    return result;
}

/* Recorded as it returns, which tells the pid. */
static int start_child(struct launch launch)
{
    char bytes[LONGEST_PATH];
    const char *found = find_program(&launch, &BUFFER_OVER(bytes));
    const char *path = found ? found : launch.path;
    pid_t child = 0;
    if (!launch.child)
        launch.child = &child;
    if (!path)
        return perform(&launch, launch.environment);
    struct handover handover = handover_plan(path, launch.arguments, launch.environment);
    int64_t since = microseconds_now();
    int error = perform_with_handover(&launch, &handover);
    if (!error)
        execs_record(&handover, *launch.child, since);
    return error;
}

static int exec_vector(enum way way, const char *path, char *const *arguments,
                       char *const *environment)
{
    return replace_this_program(&(struct launch){
        .way = way, .path = path, .arguments = arguments, .environment = environment});
}

/* For EXECVE, the environment follows the list's NULL. */
static int exec_list(enum way way, const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec_vector(way, path, arguments, way == EXECVE ? va_arg(rest, char *const *) : environ);
}

/* C cannot pass on a list, so the assembly calls before_NAME, and jumps to what that returns. */
#define EXEC_WITH_LIST(name, way)                                                                  \
    static int recorded_##name(const char *path, const char *first, ...)                           \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(way, path, first, rest);                                            \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }                                                                                              \
    void *before_##name(void)                                                                      \
    {                                                                                              \
        return NEXT_IS_GLIBCS(name) ? recorded_##name : NEXT(name);                                \
    }

EXEC_WITH_LIST(execl, EXECV)
EXEC_WITH_LIST(execle, EXECVE)
EXEC_WITH_LIST(execlp, EXECVP)

EXPORTED int execv(const char *path, char *const arguments[])
{
    return exec_vector(EXECV, path, arguments, environ);
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec_vector(EXECVE, path, arguments, environment);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
    return exec_vector(EXECVP, name, arguments, environ);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return exec_vector(EXECVPE, name, arguments, environment);
}

EXPORTED int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    return replace_this_program(
        &(struct launch){FEXECVE, NULL, arguments, environment, .descriptor = descriptor});
}

EXPORTED int execveat(int descriptor, const char *path, char *const arguments[],
                      char *const environment[], int flags)
{
    return replace_this_program(&(struct launch){EXECVEAT, path, arguments, environment,
                                                 .descriptor = descriptor, .flags = flags});
}

#define SPAWN_HOOK(name, way)                                                                      \
    EXPORTED int name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,   \
                      const posix_spawnattr_t *attributes, char *const arguments[],                \
                      char *const environment[])                                                   \
    {                                                                                              \
        return start_child((struct launch){way, path, arguments, environment, .child = child,      \
                                           .actions = actions, .attributes = attributes});         \
    }

SPAWN_HOOK(posix_spawn, SPAWN)
SPAWN_HOOK(posix_spawnp, SPAWNP)
