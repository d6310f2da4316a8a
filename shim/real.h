/* The functions behind our hooks, found in symbol tables because dlsym is one of the hooks. */
#ifndef CUDAWHY_SHIM_REAL_H
#define CUDAWHY_SHIM_REAL_H

#include <dlfcn.h>
#include <link.h>

struct real_functions {
    /* The next definition after the shim, so that a later preload keeps its place. */
    void *dlopen, *dlmopen, *dlsym, *dlvsym, *dlclose, *dlinfo, *abort, *exit_now;
    char *(*dlerror)(void);
    int (*dladdr)(const void *, Dl_info *);
    int (*dladdr1)(const void *, Dl_info *, void **, int);

    /* glibc's own, for the calls that we add and that no interposer should see. */
    void *(*glibc_dlsym)(void *, const char *);
    int (*dl_iterate_phdr)(int (*)(struct dl_phdr_info *, size_t, void *), void *);
    unsigned long (*getauxval)(unsigned long);
    int (*on_exit)(void (*)(int, void *), void *);
    int (*register_atfork)(void (*)(void), void (*)(void), void (*)(void), void *);
};

/* Usable from the first instruction of the process, before any constructor. */
const struct real_functions *real(void);

#endif
