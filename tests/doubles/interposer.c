/* A test double of a GPU-sharing library. It works unless the variable FAULT names a fault. Define
 * how it intercepts calls: BY_DLSYM, BY_EXPORT or BY_PATCH. */
#include <ctype.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((unused)) static int has_fault(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

#ifdef BY_DLSYM
static int refuse(void)
{
    return 801;
}

void *dlsym(void *handle, const char *name)
{
    void *(*next)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    if (!next)
        next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
    if (strncmp(name, "cu", 2) != 0)
        return next(handle, name);
    if (has_fault("refuses") && isupper(name[2]))
        return refuse;
    return next(has_fault("global-scope") ? RTLD_DEFAULT : handle, name);
}
#endif

#ifdef BY_EXPORT
static int call_real(const char *name, void *first, size_t second)
{
    void *driver = has_fault("next") ? RTLD_NEXT : dlopen("libcuda.so.1", RTLD_NOW);
    int (*real)(void *, size_t) = dlsym(driver, name);
    if (!real)
        exit(3);
    volatile int status = real(first, second);
    return status;
}

int cuInit(unsigned flags)
{
    /* Stands for a hang that a time limit ends. */
    if (has_fault("is-killed"))
        raise(SIGTERM);
    if (has_fault("aborts"))
        abort();
    if (has_fault("refuses"))
        return 100;
    int status = call_real("cuInit", NULL, flags);
    if (has_fault("crashes"))
        *(volatile int *)(uintptr_t)flags = 1;
    return status;
}

int cuMemAlloc_v2(void *pointer, size_t size)
{
    return has_fault("limit")         ? 2
           : has_fault("unsupported") ? 801
                                      : call_real(__func__, pointer, size);
}
#endif

#ifdef BY_PATCH
/* Overwrites the start of cuInit with bytes that are no instruction on x86-64 or aarch64. */
__attribute__((constructor)) static void patch(void)
{
    char *code = has_fault("crashes") ? dlsym(RTLD_DEFAULT, "cuInit") : NULL;
    size_t page = (size_t)getpagesize();
    if (code &&
        mprotect(code - (uintptr_t)code % page, page, PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        memset(code, 0xff, 4);
}
#endif
