/* The exit statuses of cudawhy itself. */
#ifndef CUDAWHY_BASE_EXIT_CODES_H
#define CUDAWHY_BASE_EXIT_CODES_H

enum {
    STATUS_NO_CAUSE = 0,
    STATUS_CAUSE = 1,
    STATUS_BAD_INPUT = 2,
    /* `run` passes on the program's status, so it uses those of env(1) for its own failures. */
    STATUS_RUN_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

#endif
