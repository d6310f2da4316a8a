/* Runs a program as a child, so that to everyone around it seems to be this process. */
#ifndef CUDAWHY_CLI_SUPERVISE_H
#define CUDAWHY_CLI_SUPERVISE_H

#include <sys/types.h>

struct child {
    pid_t pid; /* -1 if there is no child, and errno says why */
    int wait_status;
    int exec_error; /* the errno of a program that could not be started */
};

/* Returns when the program has ended, with all signals blocked but SIGINT. Of this process's
 * descriptors only stderr and `kept`, which may be -1, are then still open. */
struct child supervise(char **command, int kept);

/* Ends this process as the child ended. */
_Noreturn void end_like(int wait_status);

#endif
