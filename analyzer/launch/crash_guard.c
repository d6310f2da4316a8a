#include "launch/crash_guard.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/exit_codes.h"
#include "base/quote.h"
#include "launch/supervise.h"

static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

static struct {
    pid_t owner;
    int wait_status;
    bool is_a_gate;
    char message[4096];
    struct sigaction earlier[COUNT_OF(FAULTS)];
    sigset_t mask;
} net;

static void give_up(void)
{
    if (getpid() != net.owner)
        _exit(1);
    (void)!write(STDERR_FILENO, net.message, strlen(net.message));
    if (net.is_a_gate && net.wait_status == 0)
        _exit(STATUS_RUN_FAILED);
    if (WIFEXITED(net.wait_status))
        _exit(WEXITSTATUS(net.wait_status));
    end_by_signal(WTERMSIG(net.wait_status));
}

static void on_fault(int signal)
{
    (void)signal;
    give_up();
}

void crash_guard_install(int wait_status, const char *events_dir)
{
    static char stack[1 << 16];
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
    net.owner = getpid();
    net.wait_status = wait_status;
    snprintf(
        net.message, sizeof net.message,
        "cudawhy: the analysis failed, through no fault of the program; its events are in %s\n",
        printable(events_dir));
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigaddset(&action.sa_mask, FAULTS[i]);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        /* Ignoring a signal drops one that is pending, which was meant for the program. */
        sigaction(FAULTS[i], &(struct sigaction){.sa_handler = SIG_IGN}, &net.earlier[i]);
        sigaction(FAULTS[i], &action, NULL);
    }
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, &net.mask);
    arena_when_exhausted(give_up);
}

void crash_guard_fail_closed(void)
{
    net.is_a_gate = true;
}

void crash_guard_remove(void)
{
    if (!net.owner)
        return;
    sigprocmask(SIG_SETMASK, &net.mask, NULL);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigaction(FAULTS[i], &net.earlier[i], NULL);
    arena_when_exhausted(NULL);
    net.owner = 0;
}
