/* A test double of libcudnn_graph. Like the real one, it reaches the driver only through
 * cuGetProcAddress, and answers every driver fault with NOT_INITIALIZED. With ENGINE, it then
 * tries to load that optional sub-library, and fails if it is of another release. */
#include <dlfcn.h>
#include <stddef.h>

#ifndef PACKED_VERSION
#define PACKED_VERSION 0x090100
#define CUDA_MAJOR 12
#define NOT_INITIALIZED 1001
#endif

const unsigned cudnn_graph_version = PACKED_VERSION;

/* Releases differ in the private functions that their sub-libraries share. */
int PRIVATE_FUNCTION(void)
{
    return 0;
}

size_t cudnnGetVersion(void)
{
    return (PACKED_VERSION >> 16) * 10000 + (PACKED_VERSION >> 8 & 0xff) * 100 +
           (PACKED_VERSION & 0xff);
}

int cudnnCreate(void *handle)
{
    (void)handle;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return NOT_INITIALIZED;
    int (*look_up)(const char *, void *, int, long, void *) = dlsym(driver, "cuGetProcAddress_v2");
    int (*get_version)(int *) = NULL;
    int (*init)(unsigned) = NULL;
    int version = 0;
    if (look_up("cuDriverGetVersion", &get_version, 2020, 0, NULL) || get_version(&version) ||
        version / 1000 < CUDA_MAJOR || look_up("cuInit", &init, 2000, 0, NULL) || init(0))
        return NOT_INITIALIZED;
#ifdef ENGINE
    void *engine = dlopen(ENGINE, RTLD_NOW);
    const unsigned *engines_version = engine ? dlsym(engine, "cudnn_graph_version") : NULL;
    if (engines_version && *engines_version != PACKED_VERSION)
        return 1002;
#endif
    return 0;
}
