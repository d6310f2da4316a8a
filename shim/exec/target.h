/* A look at a program just before it is run, to see whether the shim can go into it. */
#ifndef CUDAWHY_SHIM_EXEC_TARGET_H
#define CUDAWHY_SHIM_EXEC_TARGET_H

#include <stdbool.h>

struct target {
    const char *program;  /* behind a loader that is run by name; NULL if nothing will run */
    const char *obstacle; /* one of obstacles.h, or NULL */
    bool rejects_shim;    /* the shim would disturb it, rather than pass on to its children */
};

/* Keeps everything on the stack, as a vfork child must. */
struct target target_inspect(const char *path, char *const *arguments, char *const *environment);

#endif
