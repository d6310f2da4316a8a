/* Inspects a program just before it is run, to see whether the shim can be loaded into it. */
#ifndef CUDAWHY_SHIM_EXEC_TARGET_H
#define CUDAWHY_SHIM_EXEC_TARGET_H

#include <stdbool.h>

struct target {
    const char *program;  /* ld.so's argument if ld.so is run; NULL if nothing will run */
    const char *obstacle; /* an OBSTACLE_* string, or NULL */
    bool rejects_shim;    /* preloading would disturb it (a static program ignores it) */
};

/* Uses only the stack, so it is safe in a vfork child. `program` points into the arguments. */
struct target target_inspect(const char *path, char *const *arguments, char *const *environment);

#endif
