#include "exec/wait_hooks.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "record/process_state.h"
#include "record/stream.h"
#include "rt/next_symbol.h"

void record_child_status(pid_t pid, int wait_status)
{
    if (!process_is_recording() || !(WIFEXITED(wait_status) || WIFSIGNALED(wait_status)))
        return;
    struct event event;
    event_begin(&event, "reaped");
    event_number_if_set(&event, "pid", pid);
    if (WIFSIGNALED(wait_status))
        event_number(&event, "signal", WTERMSIG(wait_status));
    else
        event_number(&event, "status", WEXITSTATUS(wait_status));
    event_write(&event);
}

static pid_t reaped(pid_t pid, const int *wait_status)
{
    if (pid > 0)
        record_child_status(pid, *wait_status);
    return pid;
}

/* The caller's pointer, or a temporary if that is NULL: the shim needs the status either way. */
#define OR_TEMPORARY(pointer) ((pointer) ? (pointer) : &(__typeof__(*(pointer))){0})

static pid_t wait_and_record(int *status)
{
    status = OR_TEMPORARY(status);
    return reaped(NEXT(wait)(status), status);
}

/* Libraries often define their own `wait`, which must get the call unchanged. */
void *before_wait(void)
{
    return NEXT_IS_IN_GLIBC(wait) ? wait_and_record : NEXT(wait);
}

EXPORTED pid_t waitpid(pid_t pid, int *status, int options)
{
    status = OR_TEMPORARY(status);
    return reaped(NEXT(waitpid)(pid, status, options), status);
}

EXPORTED pid_t wait3(int *status, int options, struct rusage *usage)
{
    status = OR_TEMPORARY(status);
    return reaped(NEXT(wait3)(status, options, usage), status);
}

EXPORTED pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    status = OR_TEMPORARY(status);
    return reaped(NEXT(wait4)(pid, status, options, usage), status);
}

EXPORTED int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
    info = OR_TEMPORARY(info);
    int result = NEXT(waitid)(type, id, info, options);
    if (result != 0 || !info->si_pid)
        return result;
    if (info->si_code == CLD_EXITED)
        record_child_status(info->si_pid, W_EXITCODE(info->si_status, 0));
    if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        record_child_status(info->si_pid, W_EXITCODE(0, info->si_status));
    return result;
}
