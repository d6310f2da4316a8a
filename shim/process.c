#include "process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cuda/calls.h"
#include "cuda/device_info.h"
#include "dl/dl_hooks.h"
#include "dl/scan.h"
#include "events.h"
#include "exec/env_propagation.h"
#include "exec/exit_hooks.h"
#include "ranks.h"
#include "record/env_changes.h"
#include "record/event_counter.h"
#include "record/process_state.h"
#include "record/stacks.h"
#include "record/stream.h"
#include "rt/environ_guard.h"
#include "rt/lock.h"
#include "rt/next_symbol.h"

static int64_t started;
static struct utsname machine;

static void begin_stream(struct event *event)
{
    process_state_reset();
    started = microseconds_now();
    stream_begin(machine.nodename, process_pid(), started);
    event_begin(event, "start");
    event_number(event, "version", EVENTS_VERSION);
    event_number(event, "started", started);
    event_text(event, "host", machine.nodename);
    event_number(event, "pid", process_pid());
    event_number(event, "ppid", SYS(getppid));
}

static const char *ended_at(char *text, long length)
{
    text[length > 0 ? length : 0] = '\0';
    return length > 0 ? text : NULL;
}

static const char *read_link(const char *path, char *target, size_t size)
{
    return ended_at(target, SYS(readlinkat, AT_FDCWD, path, target, size - 1));
}

static const char *read_boot_id(char *boot_id, size_t size)
{
    long file = SYS(openat, AT_FDCWD, "/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    long length = SYS(read, file, boot_id, size - 1);
    SYS(close, file);
    return ended_at(boot_id, length);
}

static void queue_start(char *const *environment)
{
    char paths[2 * PATH_MAX];
    char boot_id[37];
    char mounts[32];
    struct event event;
    SYS(uname, &machine);
    begin_stream(&event);
    event_number(&event, "uid", SYS(geteuid));
    event_text(&event, "boot", read_boot_id(boot_id, sizeof boot_id));
    event_text(&event, "mounts", read_link("/proc/self/ns/mnt", mounts, sizeof mounts));
    event_text(&event, "program", read_link("/proc/self/exe", paths, PATH_MAX));
    event_text(&event, "invoked_as", (const char *)real()->getauxval(AT_EXECFN));
    char *folder = paths + text_length(paths) + 1;
    event_text(&event, "cwd", SYS(getcwd, folder, PATH_MAX) > 0 ? folder : NULL);
    struct rank rank = rank_from(environment_value);
    event_number_if_set(&event, "rank", rank.number);
    event_number_if_set(&event, "ranks", rank.count);
    event_number_if_set(&event, "late", real_is_late());
    event_environment(&event, environment);
    event_queue(&event);
}

static void queue_arguments(int count, char **arguments)
{
    struct event event;
    event_begin(&event, "arguments");
    event_number(&event, "count", count);
    for (int i = 0; i < count && i < EVENT_MAX_TEXTS; i++)
        event_item(&event, "argv", arguments[i]);
    event_queue(&event);
}

static _Thread_local bool locked_for_fork;

static void before_fork(void)
{
    process_count_fork();
    /* The holder may be waiting for a dl_iterate_phdr callback that needs a lock of this thread's.
     */
    locked_for_fork = lock_acquire_or_give_up();
}

static void after_fork_in_parent(void)
{
    if (locked_for_fork)
        lock_release();
}

static void after_fork_in_child(void)
{
    long parent = process_pid();
    int64_t parent_started = started;
    char parents_path[text_length(stream_path()) + 1];
    buffer_add(&BUFFER_OVER(parents_path), stream_path());
    struct event event;
    after_fork_in_parent();
    lock_forget_other_threads();
    tally_reset();
    answers_note_failure(0);
    stacks_reset();
    environ_guard_reset();
    loads_forget_after_fork();
    objects_accept_after_fork();
    begin_stream(&event);
    event_number(&event, "forked_from", parent);
    event_number(&event, "parent_started", parent_started);
    event_queue(&event);
    /* Otherwise nothing would show that this process ever was. */
    if (!stream_flush())
        stream_mark_incomplete(parents_path);
}

/* `environment` is the one that the process started with. */
static void start_once(char *const *environment)
{
    static atomic_flag tried = ATOMIC_FLAG_INIT;
    if (!environment || atomic_flag_test_and_set(&tried) ||
        !stream_choose_folder(handover_receive()))
        return;
    queue_start(environment);
    /* Registered before any of the program's, so they run closest to the fork and the end. */
    real()->register_atfork(before_fork, after_fork_in_parent, after_fork_in_child, NULL);
    endings_watch();
    calls_init();
    process_set_recording();
}

/* The first library to initialise gets here, which may be before libc has set `environ`. */
static void start_unless_late(void)
{
    if (!process_is_recording() && !real_is_late())
        start_once(environ);
}

/* The load hook. A library's _init calls this profiling hook if anything defines it: after the
 * library and its batch are relocated, and before their constructors. */
EXPORTED void __gmon_start__(void)
{
    start_unless_late();
    if (process_is_recording())
        objects_scan();
}

static struct {
    int count;
    char **words;
} command;

/* An earlier constructor may have started threads, hence the lock. */
static bool record_arguments(void)
{
    if (!process_is_recording() || !lock_acquire())
        return false;
    queue_arguments(command.count, command.words);
    lock_release();
    return true;
}

__attribute__((constructor)) static void initialise(int argument_count, char **arguments)
{
    command.count = argument_count;
    command.words = arguments;
    start_unless_late();
    if (record_arguments())
        objects_scan();
}

EXPORTED int cudawhy_watch(void)
{
    if (process_is_recording())
        return 0;
    char *const *first = variables_at_start();
    start_once(first);
    if (!record_arguments())
        return -1;
    objects_scan_under_loader_lock();
    variables_record_changes_since(first);
    return 0;
}

EXPORTED const char *cudawhy_events_path(void)
{
    return process_is_recording() ? stream_path() : NULL;
}

/* ASan refuses to run after another preload, for fear of a malloc that the shim does not have. */
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
