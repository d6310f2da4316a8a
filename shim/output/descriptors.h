/* Decides which descriptors' output is kept: descriptor 2 always, and descriptor 1 for the programs
 * in this module's table. */
#ifndef CUDAWHY_SHIM_OUTPUT_DESCRIPTORS_H
#define CUDAWHY_SHIM_OUTPUT_DESCRIPTORS_H

#include <unistd.h>

#include "output/tail.h"

extern __attribute__((visibility("hidden"))) struct tail *tails_by_descriptor[STDERR_FILENO + 1];

/* NULL unless this descriptor's output is kept. */
static inline struct tail *tail_of(int descriptor)
{
    return (unsigned)descriptor <= STDERR_FILENO ? tails_by_descriptor[descriptor] : NULL;
}

/* Call once the event file is named: at start-up, and in a forked child. */
void descriptors_begin(void);

/* These two recognise the program, by its command line and by the variables that it sets. */
void descriptors_note_command(int count, char **arguments);
void descriptors_note_setenv(const char *name);

/* Call before the program restricts its system calls. A filter may kill it for one of ours. */
void descriptors_enter_sandbox(void);

/* Call after a successful dup2. */
void descriptors_note_copy(int original, int copy);

#endif
