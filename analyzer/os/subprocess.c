#include "os/subprocess.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/system.h"
#include "base/text.h"

enum { KILL_TIMEOUT_MS = 1000, EXIT_POLL_MICROSECONDS = 200 };

static bool is_disabled;

void subprocess_disable(void)
{
    is_disabled = true;
}

/* posix_spawn_file_actions_addclosefrom_np would need glibc 2.34 to build. */
static void add_close_from(posix_spawn_file_actions_t *actions, int first)
{
    DIR *entries = opendir("/proc/self/fd");
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (leading_number(entry->d_name) >= first)
            posix_spawn_file_actions_addclose(actions, leading_number(entry->d_name));
    closedir(entries);
}

static int spawn_with(pid_t *pid, struct command command, const posix_spawn_file_actions_t *actions)
{
    char **argv = arena_allocate((command.argv.count + 1) * sizeof *argv);
    memcpy(argv, command.argv.items, command.argv.count * sizeof *argv);
    sigset_t no_signals;
    sigemptyset(&no_signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    int error = posix_spawn(pid, argv[0], actions, &attributes, argv, command.environment);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static int spawn(pid_t *pid, struct command command, const int *descriptors, int count)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* A source may have the number of another's target, so all are first copied above those. */
    int copies[SUBPROCESS_MAX_DESCRIPTORS + 1];
    int error = 0;
    for (int i = 0; i < count; i++) {
        copies[i] = descriptors[i] < 0 ? -1 : fcntl(descriptors[i], F_DUPFD_CLOEXEC, count);
        if (descriptors[i] < 0)
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
        else if (copies[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, copies[i], i);
        else
            error = errno;
    }
    add_close_from(&actions, count);
    if (!error)
        error = spawn_with(pid, command, &actions);
    for (int i = 0; i < count; i++)
        if (copies[i] >= 0)
            close(copies[i]);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* posix_spawn cannot set PR_SET_PDEATHSIG. Signal-driven I/O does the same job for a whole group:
 * the child holds the read end of a pipe, which sends SIGKILL when our end closes. */
static void kill_group_on_hangup(int read_end, pid_t group)
{
    fcntl(read_end, F_SETOWN, -group);
    fcntl(read_end, F_SETSIG, SIGKILL);
    fcntl(read_end, F_SETFL, O_ASYNC);
}

int subprocess_start(struct subprocess *child, struct command command, const int *descriptors,
                     int count)
{
    assert(count > STDERR_FILENO && count <= SUBPROCESS_MAX_DESCRIPTORS);
    if (is_disabled)
        return EPERM;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    int inherited[SUBPROCESS_MAX_DESCRIPTORS + 1];
    memcpy(inherited, descriptors, (size_t)count * sizeof *inherited);
    inherited[count] = ends[0];
    /* If we inherited SIG_IGN, the kernel would reap the child and discard its status. */
    signal(SIGCHLD, SIG_DFL);
    child->parent_death_pipe = ends[1];
    int error = spawn(&child->pid, command, inherited, count + 1);
    if (error)
        close(ends[1]);
    else
        kill_group_on_hangup(ends[0], child->pid);
    close(ends[0]);
    return error;
}

bool subprocess_has_exited(const struct subprocess *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

int subprocess_finish(struct subprocess *child)
{
    kill(-child->pid, SIGKILL);
    /* It may have left the group. */
    kill(child->pid, SIGKILL);
    close(child->parent_death_pipe);
    int64_t deadline = milliseconds_now() + KILL_TIMEOUT_MS;
    while (!subprocess_has_exited(child) && milliseconds_now() < deadline)
        usleep(EXIT_POLL_MICROSECONDS);
    int status = -1;
    waitpid(child->pid, &status, WNOHANG);
    child->pid = 0;
    return status;
}

static char *read_until_limit(int input, struct capture_options options)
{
    /* Only the pages that get written take memory. */
    char *output = arena_allocate(options.max_bytes + 1);
    int64_t deadline = milliseconds_now() + options.timeout_ms;
    for (size_t length = 0; length < options.max_bytes;) {
        int64_t left = deadline - milliseconds_now();
        int ready = left > 0 ? poll(&(struct pollfd){input, POLLIN, 0}, 1, (int)left) : 0;
        if (ready < 0 && errno == EINTR)
            continue;
        ssize_t count = ready > 0 ? read(input, output + length, options.max_bytes - length) : 0;
        if (count <= 0)
            break;
        length += (size_t)count;
    }
    return output;
}

char *subprocess_capture(struct command command, struct capture_options options)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    struct subprocess child = {0};
    int descriptors[] = {-1, ends[1], options.includes_stderr ? ends[1] : -1};
    int error = subprocess_start(&child, command, descriptors, COUNT_OF(descriptors));
    close(ends[1]);
    char *output = error ? NULL : read_until_limit(ends[0], options);
    close(ends[0]);
    if (!error)
        subprocess_finish(&child);
    return output;
}
