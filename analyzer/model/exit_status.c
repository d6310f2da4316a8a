#include "model/exit_status.h"

#include "base/system.h"
#include "base/text.h"

bool exit_status_is_failure(struct exit_status exit_status)
{
    return exit_status.kind == EXIT_BY_SIGNAL ||
           (exit_status.kind == EXIT_WITH_CODE && exit_status.number != 0);
}

bool exit_status_is_crash(struct exit_status exit_status)
{
    return exit_status.kind == EXIT_BY_SIGNAL && signal_is_crash(exit_status.number);
}

static const char *signal_name(int64_t number)
{
    /* sigabbrev_np would do this, but glibc has it only from 2.32. */
    LIST(const char) names =
        split("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM "
              "STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH "
              "IO PWR SYS",
              " ");
    const char *name = list_at(&names, (size_t)number - 1);
    return name ? format("SIG%s", name) : format("signal %ld", number);
}

const char *describe_exit_status(struct exit_status exit_status)
{
    switch (exit_status.kind) {
    case EXIT_WITH_CODE:
        return exit_status.number ? format("exited with status %ld", exit_status.number)
                                  : "exited normally";
    case EXIT_BY_SIGNAL:
        return format(exit_status_is_crash(exit_status) ? "crashed (%s)" : "was killed by %s",
                      signal_name(exit_status.number));
    case EXIT_BY_EXEC:
        return "was replaced by exec";
    case EXIT_STILL_RUNNING:
        return "is still running";
    case EXIT_UNSEEN:
        break;
    }
    return "ended without calling exit";
}
