/* The reasons why a program cannot be traced. Traces store these strings and the rules compare
 * them, so they are part of the trace format. */
#ifndef CUDAWHY_OBSTACLES_H
#define CUDAWHY_OBSTACLES_H

#include <stdbool.h>

#define OBSTACLE_STATIC "it is statically linked"
#define OBSTACLE_SETUID "it is setuid or setgid"
#define OBSTACLE_32_BIT "it is 32-bit"
#define OBSTACLE_OTHER_CPU "it is for another CPU"
#define OBSTACLE_MUSL "it uses musl, not glibc"
#define OBSTACLE_ISOLATING_LAUNCHER "it runs its command out of cudawhy's sight"
#define OBSTACLE_NO_SHIM "libcudawhy.so cannot be read from there"
#define OBSTACLE_SEPARATOR "LD_PRELOAD cannot hold the space or colon in the path of libcudawhy.so"

/* Whether a program with this base name runs its command in a container, on another host or as
 * another user. Some of these pass LD_PRELOAD on to a place where the loader prints an error about
 * it. */
static inline bool is_isolating_launcher(const char *name)
{
    static const char names[] =
        " docker podman nerdctl apptainer singularity enroot kubectl sudo su doas "
        "gosu su-exec ssh srun sbatch ";
    for (const char *space = names; *name && *space; space++) {
        int length = 0;
        while (*space == ' ' && name[length] && name[length] != ' ' &&
               name[length] == space[length + 1])
            length++;
        if (!name[length] && space[length + 1] == ' ')
            return true;
    }
    return false;
}

#endif
