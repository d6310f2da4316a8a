/* Finds the functions that the hooks forward to. It reads symbol tables directly, because dlsym is
 * itself hooked. Everything here works before any constructor has run.
 *
 * A hook forwards to the next definition after the shim, so that a library preloaded after it still
 * gets the call. Calls that the shim makes for itself go straight to glibc, so that no interposer
 * sees them. */
#ifndef CUDAWHY_SHIM_RT_NEXT_SYMBOL_H
#define CUDAWHY_SHIM_RT_NEXT_SYMBOL_H

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>

#include "rt/elf_image.h"

/* glibc's own definitions, for the calls that the shim makes for itself. */
struct glibc_functions {
    int (*dl_iterate_phdr)(int (*)(struct dl_phdr_info *, size_t, void *), void *);
    unsigned long (*getauxval)(unsigned long);
    int (*on_exit)(void (*)(int, void *), void *);
    int (*register_atfork)(void (*)(void), void (*)(void), void (*)(void), void *);
};

/* The functions that the dl* hooks forward to, and glibc's own dlsym. */
struct dl_functions {
    void *dlopen, *dlmopen, *dlsym, *dlvsym, *dlclose, *dlinfo;
    char *(*dlerror)(void);
    int (*dladdr)(const void *, Dl_info *);
    int (*dladdr1)(const void *, Dl_info *, void **, int);
    void *(*glibc_dlsym)(void *, const char *);
};

const struct glibc_functions *glibc_functions(void);

const struct image *libc_image(void);

/* Calls find("name") once for each place of use, and gives the result the function's type. */
#define CACHED_LOOKUP(find, name)                                                                  \
    __extension__({                                                                                \
        static void *cached;                                                                       \
        (__typeof__(name) *)(cached ? cached : (cached = find(#name)));                            \
    })

/* Uncached look-ups of the next definition and of glibc's. Both return NULL if there is none. */
void *next_symbol(const char *name);
void *glibc_symbol(const char *name);

/* NEXT(execve) is the function that the hook forwards to, with its proper type. It is NULL if this
 * glibc lacks the function. */
#define NEXT(name) CACHED_LOOKUP(next_symbol, name)
/* Whether NEXT(name) is glibc's. Another library's function of that name may have any signature, so
 * it must get the call exactly as the program made it. */
#define NEXT_IS_IN_GLIBC(name) (NEXT(name) == CACHED_LOOKUP(glibc_symbol, name))

/* Whether the shim was loaded by dlopen and not preloaded. It then comes after libc, whose
 * definitions hide the hooks, and a hook forwards to the first definition in the process. */
bool shim_is_loaded_late(void);

/* The shim's path as it was given to the loader, which may be relative. */
const char *shim_loaded_name(void);

/* Before glibc 2.34 these functions are in libdl. Until the program loads libdl, each member is a
 * function that returns 0. The shim does not link to libdl, because a program that ships its own
 * glibc would then get the system's libdl. */
const struct dl_functions *next_dl_functions(void);

#endif
