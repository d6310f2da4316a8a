/* A look at a command before it runs, to see whether the shim can go into it. */
#ifndef CUDAWHY_COLLECT_PROGRAM_H
#define CUDAWHY_COLLECT_PROGRAM_H

#include <stdbool.h>

struct program {
    const char *path;     /* the ELF file behind the name and any #! lines; NULL if not found */
    const char *obstacle; /* why its loader would reject the shim, as in "it is 32-bit" */
};

struct program inspect_program(const char *command);

#endif
