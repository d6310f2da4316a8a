/* A library with nothing to do with CUDA, and a test double of those that are only loaded. With
 * TRIES, its constructor tries to load that library and ignores a failure, as cuBLASLt does. */
#include <dlfcn.h>

#ifndef ANSWER
#define ANSWER 42
#endif

int answer(void)
{
    return ANSWER;
}

#ifdef TRIES
__attribute__((constructor)) static void try_at_load(void)
{
    dlopen(TRIES, RTLD_LAZY);
}
#endif

#ifdef STATIC_TLS
static _Thread_local char storage[STATIC_TLS] __attribute__((tls_model("initial-exec")));

char *own_storage(void)
{
    return storage;
}
#endif
