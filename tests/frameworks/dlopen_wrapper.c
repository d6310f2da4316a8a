/* A test double of a profiler that wraps dlopen, and so becomes the caller whose RUNPATH counts. */
#include <dlfcn.h>

volatile int loads;

void *dlopen(const char *name, int flags)
{
    void *(*real)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    void *handle = real(name, flags);
    loads++; /* Work after the call keeps it from being a tail call. */
    return handle;
}
