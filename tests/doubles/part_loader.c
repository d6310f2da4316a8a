/* A test double of a library that loads PART at its start and carries on without it. Its function
 * NEEDS_PART then returns STATUS. */
#include <dlfcn.h>

#ifndef PART
#define PART "libcudnn_engines_precompiled.so.9"
#define STARTS cudnnCreate
#define NEEDS_PART cudnnConvolutionForward
#define STATUS 3000
#endif

static void *part;

int STARTS(void)
{
    part = dlopen(PART, RTLD_NOW);
    return 0;
}

int NEEDS_PART(void)
{
    return part ? 0 : STATUS;
}
