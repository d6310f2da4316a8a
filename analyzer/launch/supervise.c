#include "launch/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/exit_codes.h"
#include "base/system.h"
#include "launch/signal_sentinel.h"
#include "launch/terminal.h"

static const int INTERRUPTS[] = {SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGTERM};

/* How this process was started, and so how each program must be. */
static struct {
    bool is_saved;
    sigset_t mask;
    struct sigaction on_child;
} inherited;

/* Under nohup a hang-up still reaches us, since it is blocked, but asks for nothing. */
static bool is_interrupt(int number)
{
    struct sigaction action;
    for (size_t i = 0; i < COUNT_OF(INTERRUPTS); i++)
        if (number == INTERRUPTS[i])
            return sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_IGN;
    return false;
}

bool is_interrupt_pending(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(INTERRUPTS); i++)
        if (sigismember(&pending, INTERRUPTS[i]) && is_interrupt(INTERRUPTS[i]))
            return true;
    return false;
}

/* A shell reports a child's death by a signal as a status above 128. */
static bool ended_by_interrupt(int status)
{
    return is_interrupt(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128);
}

/* What came between two programs would hit the second before it has set its handlers. */
static void drop_signals_but_interrupts(void)
{
    sigset_t stale;
    sigfillset(&stale);
    for (size_t i = 0; i < COUNT_OF(INTERRUPTS); i++)
        sigdelset(&stale, INTERRUPTS[i]);
    while (sigtimedwait(&stale, NULL, &(struct timespec){0}) > 0)
        continue;
}

static void take_over_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    if (inherited.is_saved) {
        sigprocmask(SIG_BLOCK, &all, NULL);
        drop_signals_but_interrupts();
        return;
    }
    sigprocmask(SIG_BLOCK, &all, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
    inherited.is_saved = true;
}

static void give_back_signals(void)
{
    sigaction(SIGCHLD, &inherited.on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
}

static _Noreturn void become(char **command, pid_t launcher, int *exec_error)
{
    /* SIGKILL cannot be passed on, and must not leave the program running. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher)
        _exit(STATUS_RUN_FAILED);
    give_back_signals();
    execvp(command[0], command);
    *exec_error = errno;
    _exit(STATUS_CANNOT_EXECUTE);
}

static void deliver_to_self(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    struct sigaction before = {.sa_handler = SIG_DFL};
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
    sigaction(number, &before, NULL);
}

static void pass_on(const siginfo_t *info, pid_t program, const struct signal_sentinel *sentinel)
{
    bool is_from_a_process = info->si_code <= 0;
    if (is_from_a_process && info->si_pid == sentinel->pid)
        return;
    /* With no witness, the best guess is that the kernel's signals come from the terminal. */
    bool reached_the_group =
        sentinel->pid > 0 ? sentinel_saw(sentinel, info->si_signo) : !is_from_a_process;
    if (is_from_a_process && info->si_pid == program) {
        /* A program that signals its parent means ours. */
        if (!reached_the_group && getppid() > 1)
            kill(getppid(), info->si_signo);
    } else if (reached_the_group) {
        /* A group that the program has made would have been this one, had it led it. */
        if (getpgid(program) == program)
            killpg(program, info->si_signo);
    } else if (info->si_code == SI_QUEUE) {
        sigqueue(program, info->si_signo, info->si_value);
    } else {
        kill(program, info->si_signo);
    }
}

/* As process 1 of a container we also inherit orphans, which nobody else would reap. */
static bool has_news(pid_t program, int *status)
{
    pid_t child;
    while ((child = waitpid(-1, status, WNOHANG | WUNTRACED)) > 0)
        if (child == program)
            return true;
    return false;
}

static void wait_for(struct child *child, const struct signal_sentinel *sentinel,
                     bool follow_terminal)
{
    pid_t program = child->pid;
    enum { FIRST_LOOK_NANOSECONDS = 2000000, MAX_PAUSE_NANOSECONDS = 250000000 };
    /* Nothing announces a change of group, and programs mostly make it as they start. */
    struct timespec pause = {.tv_nsec = FIRST_LOOK_NANOSECONDS};
    sigset_t all;
    sigfillset(&all);
    for (;;) {
        siginfo_t info;
        int number = sigtimedwait(&all, &info, follow_terminal ? &pause : NULL);
        if (pause.tv_nsec < MAX_PAUSE_NANOSECONDS)
            pause.tv_nsec *= 2;
        if (follow_terminal)
            terminal_follow(program);
        if (number > 0 && number != SIGCHLD)
            pass_on(&info, program, sentinel);
        child->was_interrupted |= is_interrupt(number);
        if (number != SIGCHLD || !has_news(program, &child->wait_status))
            continue;
        if (!WIFSTOPPED(child->wait_status))
            return;
        /* The shell sees a stopped job only if we stop too. */
        sentinel_watch_stopped(sentinel, program);
        deliver_to_self(WSTOPSIG(child->wait_status));
        sentinel_watch_stopped(sentinel, 0);
    }
}

/* A pipe's other end must see the program close it, so we cannot hold it open too. */
static void let_go_of_descriptors(int kept, int also_kept)
{
    close_descriptors(STDERR_FILENO + 1, kept, also_kept);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
}

/* Lest a file that we open later take a standard number. */
static void fill_standard_descriptors(void)
{
    int null;
    while ((null = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && null <= STDERR_FILENO)
        continue;
    if (null >= 0)
        close(null);
}

/* Signals meant for the program must not cost the report, but a new Ctrl-C may end a slow one. */
static void accept_only_new_interrupts(void)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigtimedwait(&interrupt, NULL, &(struct timespec){0});
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
}

struct child supervise(char **command, int kept, bool may_follow)
{
    int *exec_error =
        mmap(NULL, sizeof *exec_error, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (exec_error == MAP_FAILED)
        return (struct child){.pid = -1};
    take_over_signals();
    if (may_follow)
        terminal_save_modes();
    else
        terminal_restore_modes();

    pid_t launcher = getpid();
    struct child child = {.pid = fork()};
    if (child.pid == 0)
        become(command, launcher, exec_error);
    if (child.pid < 0) {
        give_back_signals();
        return child;
    }
    /* After the program, so that whatever the witness sees, the program was there to get. */
    struct signal_sentinel sentinel = sentinel_start(command);
    bool follow_terminal = terminal_should_follow();
    if (!may_follow)
        let_go_of_descriptors(kept, sentinel.socket);
    fill_standard_descriptors();
    wait_for(&child, &sentinel, follow_terminal);
    terminal_take_back();
    child.exec_error = *exec_error;
    sentinel_stop(&sentinel);
    child.was_interrupted |= ended_by_interrupt(child.wait_status) || is_interrupt_pending();
    accept_only_new_interrupts();
    return child;
}

void end_like(int wait_status)
{
    fflush(NULL);
    if (WIFEXITED(wait_status))
        exit(WEXITSTATUS(wait_status));
    end_by_signal(WTERMSIG(wait_status));
}

void end_by_signal(int number)
{
    /* A core of ours would replace the program's. The limit alone does not stop a piped one. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    deliver_to_self(number);
    /* Process 1 of a container cannot be killed from inside. */
    _exit(128 + number);
}
