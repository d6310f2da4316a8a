/* A test double of libcuda. cuInit gives INIT_STATUS; 34 makes it a double of the link-time stub.
 */
#include <stdlib.h>
#include <string.h>

#ifndef INIT_STATUS
#define INIT_STATUS 0
#define DRIVER_CUDA 12090
#endif

enum { STUB = 34, NO_DEVICE = 100, NOT_FOUND = 500 };

int cuInit(unsigned flags)
{
    (void)flags;
#if INIT_STATUS == 0
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && *visible != '0')
        return NO_DEVICE;
#endif
    return INIT_STATUS;
}

int cuDriverGetVersion(int *version)
{
    *version = DRIVER_CUDA;
    return INIT_STATUS == STUB ? STUB : 0;
}

#if INIT_STATUS != 34
/* A future revision of cuCtxCreate, with more arguments than any in today's headers. */
static int create_context(long a, long b, long c, long d, long e, long f, long g, long h, long i,
                          long j)
{
    return (int)(a + b + c + d + e + f + g + h + i + j);
}
#endif

int cuGetProcAddress_v2(const char *name, void **function, int version, long flags, void *found)
{
    (void)name, (void)function, (void)version, (void)flags, (void)found;
#if INIT_STATUS == 34
    return STUB;
#else
    *function = !strcmp(name, "cuInit")               ? (void *)cuInit
                : !strcmp(name, "cuCtxCreate")        ? (void *)create_context
                : !strcmp(name, "cuDriverGetVersion") ? (void *)cuDriverGetVersion
                                                      : NULL;
    return *function ? 0 : NOT_FOUND;
#endif
}
