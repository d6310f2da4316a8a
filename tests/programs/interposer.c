/* Somebody else's preload, which wraps dlopen too. */
#include <dlfcn.h>
#include <stdio.h>

void *dlopen(const char *name, int flags)
{
    void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    printf("interposer saw %s\n", name);
    return next(name, flags);
}
