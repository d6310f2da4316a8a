#include "exec/wait_hooks.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "record/process_state.h"
#include "record/stream.h"
#include "rt/next_symbol.h"

void endings_record_child(pid_t pid, int wait_status)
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

/* A process that a signal kills can say nothing, so its parent's wait must. */

static pid_t reaped(pid_t pid, const int *wait_status)
{
    if (pid > 0)
        endings_record_child(pid, *wait_status);
    return pid;
}

#define GIVEN_OR_OWN(pointer) ((pointer) ? (pointer) : &(__typeof__(*(pointer))){0})

static pid_t wait_and_record(int *status)
{
    status = GIVEN_OR_OWN(status);
    return reaped(NEXT(wait)(status), status);
}

/* Called from the assembly. So plain a name is often a library's own. */
void *before_wait(void)
{
    return NEXT_IS_GLIBCS(wait) ? wait_and_record : NEXT(wait);
}

EXPORTED pid_t waitpid(pid_t pid, int *status, int options)
{
    status = GIVEN_OR_OWN(status);
    return reaped(NEXT(waitpid)(pid, status, options), status);
}

EXPORTED pid_t wait3(int *status, int options, struct rusage *usage)
{
    status = GIVEN_OR_OWN(status);
    return reaped(NEXT(wait3)(status, options, usage), status);
}

EXPORTED pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    status = GIVEN_OR_OWN(status);
    return reaped(NEXT(wait4)(pid, status, options, usage), status);
}

EXPORTED int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
    info = GIVEN_OR_OWN(info);
    int result = NEXT(waitid)(type, id, info, options);
    if (result != 0 || !info->si_pid)
        return result;
    if (info->si_code == CLD_EXITED)
        endings_record_child(info->si_pid, W_EXITCODE(info->si_status, 0));
    if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        endings_record_child(info->si_pid, W_EXITCODE(0, info->si_status));
    return result;
}
