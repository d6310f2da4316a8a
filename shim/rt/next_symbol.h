/* The functions behind our hooks, found in symbol tables because dlsym is one of the hooks. Each
 * is the next definition after the shim, so that a later preload keeps its place. Those marked
 * otherwise are glibc's own, for the calls that we add and that no interposer should see. */
#ifndef CUDAWHY_SHIM_RT_NEXT_SYMBOL_H
#define CUDAWHY_SHIM_RT_NEXT_SYMBOL_H

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>

/* glibc's own */
struct real_functions {
    int (*dl_iterate_phdr)(int (*)(struct dl_phdr_info *, size_t, void *), void *);
    unsigned long (*getauxval)(unsigned long);
    int (*on_exit)(void (*)(int, void *), void *);
    int (*register_atfork)(void (*)(void), void (*)(void), void (*)(void), void *);
};

struct real_dl_functions {
    void *dlopen, *dlmopen, *dlsym, *dlvsym, *dlclose, *dlinfo;
    char *(*dlerror)(void);
    int (*dladdr)(const void *, Dl_info *);
    int (*dladdr1)(const void *, Dl_info *, void **, int);
    void *(*glibc_dlsym)(void *, const char *);
};

/* All three are usable from the first instruction of the process, before any constructor. */
const struct real_functions *real(void);

#define LOOKED_UP_ONCE(find, name)                                                                 \
    __extension__({                                                                                \
        static void *known;                                                                        \
        (__typeof__(name) *)(known ? known : (known = find(#name)));                               \
    })
void *real_next(const char *name);
void *real_glibc(const char *name);

/* NEXT(execve) is the function behind that hook, with its type; NULL if this glibc has none. */
#define NEXT(name) LOOKED_UP_ONCE(real_next, name)
/* Another library's function of that name may mean anything, and must get the call as it was made.
 */
#define NEXT_IS_GLIBCS(name) (NEXT(name) == LOOKED_UP_ONCE(real_glibc, name))

/* Whether the shim came by dlopen, so that libc's definitions hide its own. The function behind a
 * hook is then the first definition of all. */
bool real_is_late(void);

/* As LD_PRELOAD gave it, so perhaps relative. */
const char *real_name_of_shim(void);

/* Before glibc 2.34 these are in libdl, and all give 0 until the program loads it. The shim does
 * not name libdl itself: a program that brings its own glibc would get the system's. */
const struct real_dl_functions *real_dl(void);

#endif
