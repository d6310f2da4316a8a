/* Trials of the driver and the GPUs, and the GPU memory that the other trials work in. */
#include "probe/probe.h"

enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76, MAX_NUMBERS = 16 };

static void *driver;

void try_driver(const char *name, int unused)
{
    int cuda = 0;
    (void)unused;
    driver = open_library(name);
    send_path(driver);
    /* The stub driver fails here, but the rules report it only after a failed cuInit. */
    int (*get_version)(int *) = function_in(driver, "cuDriverGetVersion");
    int status = get_version(&cuda);
    if (status)
        CALL(driver, cuInit, (unsigned), 0);
    require_success(driver, "cuDriverGetVersion", status);
    send_field("cuda", "%d", cuda);
}

static void send_gpu(int index)
{
    char name[256] = "";
    int device = 0;
    int major = 0;
    int minor = 0;
    size_t memory = 0;
    CALL(driver, cuDeviceGet, (int *, int), &device, index);
    CALL(driver, cuDeviceGetName, (char *, int, int), name, sizeof name - 1, device);
    CALL(driver, cuDeviceGetAttribute, (int *, int, int), &major, ATTRIBUTE_MAJOR, device);
    CALL(driver, cuDeviceGetAttribute, (int *, int, int), &minor, ATTRIBUTE_MINOR, device);
    CALL(driver, cuDeviceTotalMem_v2, (size_t *, int), &memory, device);
    send_field("gpu", "%d %zu %s", major * 10 + minor, memory, name);
}

/* The primary context is the one that the runtime and the libraries use too. */
static void enter_first_gpu(void)
{
    static void *context;
    int device = 0;
    if (context)
        return;
    driver = driver ? driver : open_library("libcuda.so.1");
    CALL(driver, cuInit, (unsigned), 0);
    CALL(driver, cuDeviceGet, (int *, int), &device, 0);
    CALL(driver, cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CALL(driver, cuCtxSetCurrent, (void *), context);
}

void try_gpus(const char *name, int unused)
{
    int count = 0;
    (void)unused;
    driver = open_library(name);
    CALL(driver, cuInit, (unsigned), 0);
    CALL(driver, cuDeviceGetCount, (int *), &count);
    if (!count)
        fail("the driver finds no GPU");
    for (int index = 0; index < count; index++)
        send_gpu(index);
    enter_first_gpu();
}

void *copy_to_gpu(const float *numbers, size_t count)
{
    void *memory = NULL;
    enter_first_gpu();
    CALL(driver, cuMemAlloc_v2, (void **, size_t), &memory, count * sizeof *numbers);
    CALL(driver, cuMemcpyHtoD_v2, (void *, const void *, size_t), memory, numbers,
         count * sizeof *numbers);
    return memory;
}

void expect_on_gpu(void *memory, const float *numbers, size_t count)
{
    float got[MAX_NUMBERS] = {0};
    CALL(driver, cuCtxSynchronize, (void));
    CALL(driver, cuMemcpyDtoH_v2, (void *, void *, size_t), got, memory, count * sizeof *got);
    for (size_t i = 0; i < count; i++)
        if (!(got[i] > numbers[i] - 0.01F && got[i] < numbers[i] + 0.01F))
            fail("the GPU computed %g instead of %g", got[i], numbers[i]);
}
