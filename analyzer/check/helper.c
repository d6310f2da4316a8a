#include "check/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/system.h"
#include "base/text.h"
#include "os/subprocess.h"
#include "probe_protocol.h"

enum {
    POLL_INTERVAL_MS = 50,
    EXIT_TIMEOUT_MS = 5000,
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

const char *helper_start(struct helper *helper, LIST(const char) argv, const char *input)
{
    /* In each pair, index 0 is our end. Standard input is a socket, for MSG_NOSIGNAL. */
    int in[2] = {-1, -1};
    int out[2] = {-1, -1};
    int channel[2] = {-1, -1};
    struct subprocess process = {0};
    int error = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, in) != 0 || pipe2(out, O_CLOEXEC) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0) {
        error = errno;
    } else {
        int descriptors[] = {in[1], out[1], out[1], [PROBE_SOCKET] = channel[1]};
        error = subprocess_start(&process, (struct command){argv, environ}, descriptors,
                                 COUNT_OF(descriptors));
    }
    /* A script is far smaller than a socket's buffer, so one send is enough. */
    if (!error && input)
        send(in[0], input, strlen(input), MSG_NOSIGNAL | MSG_DONTWAIT);
    close(in[0]);
    close(in[1]);
    close(out[1]);
    close(channel[1]);
    if (error) {
        close(out[0]);
        close(channel[0]);
        return format("cannot run %s: %s", (const char *)argv.items[0], strerror(error));
    }
    running_group = process.pid;
    *helper = (struct helper){.process = process, .output = out[0], .socket = channel[0]};
    return NULL;
}

static void read_output(struct helper *helper)
{
    char chunk[OUTPUT_TAIL_MAX_LEN];
    ssize_t count = read(helper->output, chunk, sizeof chunk);
    if (count <= 0) {
        close(helper->output);
        helper->output = -1;
        return;
    }
    size_t length = strlen(helper->tail);
    size_t kept =
        length + (size_t)count > OUTPUT_TAIL_MAX_LEN ? OUTPUT_TAIL_MAX_LEN - (size_t)count : length;
    memmove(helper->tail, helper->tail + length - kept, kept);
    for (ssize_t i = 0; i < count; i++)
        helper->tail[kept++] = (char)(chunk[i] ? chunk[i] : ' ');
    helper->tail[kept] = '\0';
}

/* Collects any output, and returns whether `socket`, which may be -1, is readable. */
static bool poll_helper(struct helper *helper, int socket, int timeout_ms)
{
    struct pollfd watched[] = {{socket, POLLIN, 0}, {helper->output, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), timeout_ms);
    if (watched[1].revents)
        read_output(helper);
    return watched[0].revents;
}

struct reply helper_ask(struct helper *helper, LIST(const char) request, int64_t timeout_ms)
{
    struct reply reply = {0};
    char field[FIELD_MAX_LEN];
    size_t length = 0;
    int64_t deadline = milliseconds_now() + timeout_ms;
    EACH (const char, word, request)
        send(helper->socket, word, strlen(word) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    while (!starts_with(list_last(&reply.fields), "outcome=")) {
        /* End of file is not enough: a child of the helper may keep the socket open. */
        bool was_dead = subprocess_has_exited(&helper->process);
        /* Poll once more even when late: if cudawhy was suspended, the reply may be waiting. */
        bool was_late = milliseconds_now() > deadline || interrupt;
        if (reply.fields.count == MAX_FIELDS ||
            !poll_helper(helper, helper->socket, was_dead || was_late ? 0 : POLL_INTERVAL_MS)) {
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

int helper_finish(struct helper *helper, bool has_hung)
{
    enum { READS_TO_DRAIN_A_PIPE = 16 };
    /* The probe exits when its socket closes. */
    close(helper->socket);
    int64_t deadline = milliseconds_now() + (has_hung ? 0 : EXIT_TIMEOUT_MS);
    while (!subprocess_has_exited(&helper->process) && milliseconds_now() < deadline)
        poll_helper(helper, -1, helper->output < 0 ? 1 : POLL_INTERVAL_MS);
    running_group = 0;
    int status = subprocess_finish(&helper->process);
    for (int i = 0; i < READS_TO_DRAIN_A_PIPE; i++)
        poll_helper(helper, -1, 0);
    close(helper->output);
    return status;
}
