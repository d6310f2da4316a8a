/* A look at a command before it runs, to see whether the shim can go into it. */
#ifndef CUDAWHY_ELF_PROGRAM_H
#define CUDAWHY_ELF_PROGRAM_H

#include <stdbool.h>

struct program {
    const char *path;     /* the ELF file behind the name and any #! lines; NULL if not found */
    const char *obstacle; /* why the shim cannot go into it: one of obstacles.h */
    bool rejects_shim;    /* its loader would complain, rather than pass it on to children */
    bool uses_asan;
};

/* As a shell would; a name with a slash is left as it is. NULL if there is none. */
const char *find_on_path(const char *command);

struct program inspect_program(const char *command);

#endif
