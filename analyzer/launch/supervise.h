/* Runs a program as a child, so that to everyone around it seems to be this process. */
#ifndef CUDAWHY_LAUNCH_SUPERVISE_H
#define CUDAWHY_LAUNCH_SUPERVISE_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid; /* -1 if there is no child, and errno says why */
    int wait_status;
    int exec_error;       /* the errno of a program that could not be started */
    bool was_interrupted; /* someone told it, or us, to end; it may have handled that */
};

/* Returns when the program has ended, with all signals blocked but SIGINT. Of this process's
 * descriptors only stderr and `kept`, which may be -1, are then still open, unless another
 * program `may_follow`: that one must start with all that this one did. */
struct child supervise(char **command, int kept, bool may_follow);

/* Whether someone has told us to end since the program did. */
bool is_interrupt_pending(void);

/* Ends this process as the child ended. */
_Noreturn void end_like(int wait_status);
_Noreturn void end_by_signal(int number);

#endif
