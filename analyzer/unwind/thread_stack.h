/* Walks the stack of one thread of a running process, stopping it briefly if that is harmless. */
#ifndef CUDAWHY_UNWIND_THREAD_STACK_H
#define CUDAWHY_UNWIND_THREAD_STACK_H

#include <sys/types.h>

#include "os/proc.h"
#include "unwind/accessors.h"

struct frame_address {
    const struct mapping *mapping; /* NULL if the address is in no ELF object */
    uint64_t offset;               /* the address as the file was linked */
};

struct thread_stack {
    int error;        /* an errno value, or 0 */
    bool was_stopped; /* by ptrace */
    size_t count;
    struct frame_address frames[MAX_UNWOUND_FRAMES];
};

/* Gives up after half a second of CPU time or three seconds in all, and returns the frames found
 * so far. */
struct thread_stack read_thread_stack(const struct running_process *process, pid_t thread);

#endif
