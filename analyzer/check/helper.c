#include "check/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/system.h"
#include "probe_protocol.h"

enum {
    POLL_MILLISECONDS = 50,
    EXIT_MILLISECONDS = 5000,
    KILL_MILLISECONDS = 1000,
    FIELD_MAX_LEN = 16384,
    MAX_FIELDS = 4096,
};

static volatile sig_atomic_t running_group, interrupt;

static void on_interrupt(int number)
{
    interrupt = number;
    if (running_group)
        kill(-running_group, SIGKILL);
}

void helper_catch_interrupts(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction old;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i],
                      &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
                      NULL);
}

int helper_interrupt(void)
{
    return interrupt;
}

static _Noreturn void become(struct list words, const int descriptors[PROBE_SOCKET + 1],
                             pid_t parent)
{
    int moved[PROBE_SOCKET + 1];
    sigset_t none;
    char **argv = arena_allocate((words.count + 1) * sizeof *argv);
    memcpy(argv, words.items, words.count * sizeof *argv);
    /* Its own group lets us end all that it starts, but keeps Ctrl-C from it. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int i = 0; i <= PROBE_SOCKET; i++)
        moved[i] = fcntl(descriptors[i], F_DUPFD, PROBE_SOCKET + 1);
    for (int i = 0; i <= PROBE_SOCKET; i++)
        dup2(moved[i], i);
    close_descriptors(PROBE_SOCKET + 1, -1, -1);
    execv(argv[0], argv);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], strerror(errno));
    _exit(126);
}

const char *helper_start(struct helper *helper, struct list words, const char *input)
{
    /* Ours are the even ones: its input, its output and the socket. */
    int ends[6] = {-1, -1, -1, -1, -1, -1};
    bool is_ready = true;
    for (int i = 0; i < 6; i += 2)
        is_ready = is_ready &&
                   (i == 2 ? pipe2(&ends[i], O_CLOEXEC)
                           : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, &ends[i])) == 0;
    signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid();
    pid_t pid = is_ready ? fork() : -1;
    const char *error = pid < 0 ? format("cannot start a process: %s", strerror(errno)) : NULL;
    if (pid == 0)
        become(words, (int[]){ends[1], ends[3], ends[3], ends[5]}, parent);
    /* A script is far smaller than a socket's buffer. */
    if (!error && input)
        send(ends[0], input, strlen(input), MSG_NOSIGNAL | MSG_DONTWAIT);
    for (int i = 0; i < 6; i++)
        if (error || (i != 2 && i != 4))
            close(ends[i]);
    if (error)
        return error;
    setpgid(pid, pid);
    running_group = pid;
    *helper = (struct helper){.pid = pid, .output = ends[2], .socket = ends[4]};
    return NULL;
}

static void take_output(struct helper *helper)
{
    char fresh[OUTPUT_KEPT];
    ssize_t count = read(helper->output, fresh, sizeof fresh);
    if (count <= 0) {
        close(helper->output);
        helper->output = -1;
        return;
    }
    size_t length = strlen(helper->tail);
    size_t kept = length + (size_t)count > OUTPUT_KEPT ? OUTPUT_KEPT - (size_t)count : length;
    memmove(helper->tail, helper->tail + length - kept, kept);
    for (ssize_t i = 0; i < count; i++)
        helper->tail[kept++] = (char)(fresh[i] ? fresh[i] : ' ');
    helper->tail[kept] = '\0';
}

/* It is left unreaped, so that its group's number stays ours. */
static bool has_ended(const struct helper *helper)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)helper->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Returns whether the socket has something to read. */
static bool wait_a_little(struct helper *helper, int socket, int milliseconds)
{
    struct pollfd watched[] = {{socket, POLLIN, 0}, {helper->output, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), milliseconds);
    if (watched[1].revents)
        take_output(helper);
    return watched[0].revents;
}

struct reply helper_ask(struct helper *helper, struct list request, int64_t milliseconds)
{
    struct reply reply = {0};
    char field[FIELD_MAX_LEN];
    size_t length = 0;
    int64_t deadline = milliseconds_now() + milliseconds;
    EACH (const char, word, request)
        send(helper->socket, word, strlen(word) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    while (!starts_with(list_last(&reply.fields), "outcome=")) {
        /* Something that it started may keep the socket open. */
        bool was_dead = has_ended(helper);
        /* We may have been stopped, and the reply long since be there. */
        bool was_late = milliseconds_now() > deadline || interrupt;
        if (reply.fields.count == MAX_FIELDS ||
            !wait_a_little(helper, helper->socket, was_dead || was_late ? 0 : POLL_MILLISECONDS)) {
            reply.has_hung = !was_dead && (was_late || reply.fields.count == MAX_FIELDS);
            if (was_dead || reply.has_hung)
                break;
            continue;
        }
        if (read(helper->socket, &field[length], 1) != 1)
            break;
        if (!field[length]) {
            list_add(&reply.fields, text_slice(field, length));
            length = 0;
        } else if (length < sizeof field - 1) {
            length++;
        }
    }
    return reply;
}

static bool await_end(struct helper *helper, int64_t milliseconds)
{
    int64_t deadline = milliseconds_now() + milliseconds;
    while (!has_ended(helper) && milliseconds_now() < deadline)
        wait_a_little(helper, -1, helper->output < 0 ? 1 : POLL_MILLISECONDS);
    return has_ended(helper);
}

int helper_finish(struct helper *helper, bool has_hung)
{
    enum { READS_IN_A_PIPE = 16 };
    int status = -1;
    close(helper->socket);
    await_end(helper, has_hung ? 0 : EXIT_MILLISECONDS);
    kill(-helper->pid, SIGKILL);
    kill(helper->pid, SIGKILL);
    running_group = 0;
    if (await_end(helper, KILL_MILLISECONDS))
        waitpid(helper->pid, &status, 0);
    for (int i = 0; i < READS_IN_A_PIPE; i++)
        wait_a_little(helper, -1, 0);
    close(helper->output);
    helper->pid = 0;
    return status;
}
