/* Test doubles of the runtime, cuBLAS, NVRTC, cuDNN and NVML that work on gpu_driver.c, and compute
 * on the CPU. Define one of RUNTIME, CUBLAS, NVRTC, CUDNN and NVML. */
#include <dlfcn.h>
#include <stdio.h>

#include "faults.h"

#ifndef CUDA
#define CUDA 12080
#define CUDNN_VERSION 91002
#define RUNTIME
#define CUBLAS
#define NVRTC
#define CUDNN
#define NVML
#endif

#define SUCCEEDS(function)                                                                         \
    int function(void)                                                                             \
    {                                                                                              \
        return fault_of(#function);                                                                \
    }

static inline int driver_call(const char *name, void *first, long second, long third)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*function)(void *, long, long) = driver ? dlsym(driver, name) : NULL;
    /* volatile prevents a tail call, which would hide this library as the caller. */
    volatile int status = function ? function(first, second, third) : 35;
    return status;
}

/* Starts the driver, as the runtime that is linked into each real library does. */
static inline int start(void)
{
    int number = 0;
    void *context = NULL;
    int status = driver_call("cuDriverGetVersion", &number, 0, 0);
    status = status ? status : number / 1000 < CUDA / 1000 ? 35 : driver_call("cuInit", 0, 0, 0);
    status = status ? status : driver_call("cuDeviceGetCount", &number, 0, 0);
    for (int device = 0, count = number; !status && device < count; device++) {
        char name[64];
        driver_call("cuDeviceGetName", name, sizeof name, device);
        for (int attribute = 74; attribute <= 77; attribute++)
            driver_call("cuDeviceGetAttribute", &number, attribute, device);
    }
    return status ? status : driver_call("cuDevicePrimaryCtxRetain", &context, 0, 0);
}

#ifdef RUNTIME
int cudaRuntimeGetVersion(int *version)
{
    *version = CUDA;
    return 0;
}

int cudaGetDeviceCount(int *count)
{
    *count = 1;
    return start();
}

int cudaSetDevice(int ordinal)
{
    int device = 0;
    int status = start();
    return status ? status : driver_call("cuDeviceGet", &device, ordinal, 0);
}

/* cudawhy does not watch this one, and so sees only the driver's call inside it. */
int cudaThreadSynchronize(void)
{
    int status = start();
    return status ? status : driver_call("cuCtxSynchronize", 0, 0, 0);
}

int cudaMalloc(void **memory, size_t size)
{
    int status = start();
    return status ? status : driver_call("cuMemAlloc_v2", memory, (long)size, 0);
}

int cudaMemcpy(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return 0;
}

int cudaLaunchKernel(void)
{
    int status = start();
    return status ? status : driver_call("cuModuleLoadData", 0, 0, 0);
}
#endif

#ifdef CUBLAS
int cublasGetProperty(int which, int *value)
{
    *value = which == 0 ? CUDA / 1000 : which == 1 ? CUDA % 1000 / 10 : 0;
    return 0;
}

int cublasCreate_v2(void)
{
    FAIL_IF_TOLD();
    return start() != 0;
}

/* Like the real cuBLAS, it calls any failure of its allocation ALLOC_FAILED. */
int cublasLtCreate(void **workspace)
{
    return start() || driver_call("cuMemAlloc_v2", workspace, 1, 0) ? 3 : 0;
}

int cublasSgemm_v2(void *handle, int flip_a, int flip_b, int m, int n, int k, const float *alpha,
                   const float *a, int a_rows, const float *b, int b_rows, const float *beta,
                   float *c, int c_rows)
{
    (void)handle;
    FAIL_IF_TOLD();
    for (int i = 0; i < m * n; i++) {
        float sum = (float)fault_of("arithmetic");
        for (int j = 0; j < k; j++)
            sum += a[i % m + j * a_rows] * b[j + i / m * b_rows];
        c[i % m + i / m * c_rows] = *alpha * sum + *beta * c[i % m + i / m * c_rows];
    }
    return flip_a || flip_b ? 7 : 0;
}
#endif

#ifdef NVRTC
SUCCEEDS(nvrtcCreateProgram)
SUCCEEDS(nvrtcCompileProgram)

int nvrtcVersion(int *major, int *minor)
{
    *major = CUDA / 1000;
    *minor = CUDA % 1000 / 10;
    return 0;
}
#endif

#ifdef NVML
SUCCEEDS(nvmlInit_v2)
#endif

#ifdef CUDNN
SUCCEEDS(cudnnGraphVersionCheck)
SUCCEEDS(cudnnOpsVersionCheck)
SUCCEEDS(cudnnCnnVersionCheck)
SUCCEEDS(cudnnAdvVersionCheck)
SUCCEEDS(cudnnCreateRNNDescriptor)
SUCCEEDS(cudnnCreateConvolutionDescriptor)
SUCCEEDS(cudnnSetConvolution2dDescriptor)

static char last_error[128];

size_t cudnnGetVersion(void)
{
    return CUDNN_VERSION;
}

void cudnnGetLastErrorString(char *message, size_t size)
{
    snprintf(message, size, "%s", last_error);
    last_error[0] = '\0';
}

int cudnnCreate(void)
{
    int status = start();
    status = status ? status : driver_call("cuModuleLoadData", 0, 0, 0);
    status = status ? 1001 : fault_of(__func__);
    if (status)
        snprintf(last_error, sizeof last_error, "the double's own reason");
    return status;
}

/* Tensors are square here, so a descriptor holds only the length of a side. */
int cudnnCreateTensorDescriptor(int **side)
{
    *side = calloc(1, sizeof **side);
    return 0;
}

int cudnnCreateFilterDescriptor(int **side)
{
    *side = calloc(1, sizeof **side);
    return 0;
}

int cudnnSetTensor4dDescriptor(int *side, int layout, int type, int n, int c, int h, int w)
{
    *side = h;
    return layout || type || n != 1 || c != 1 || h != w ? 2000 : 0;
}

int cudnnSetFilter4dDescriptor(int *side, int type, int layout, int k, int c, int h, int w)
{
    *side = h;
    return layout || type || k != 1 || c != 1 || h != w ? 2000 : 0;
}

int cudnnConvolutionForward(void *handle, const float *alpha, const int *x_side, const float *x,
                            const int *w_side, const float *w, void *convolution, int algorithm,
                            void *workspace, size_t size, const float *beta, const int *y_side,
                            float *y)
{
    (void)handle, (void)convolution, (void)algorithm, (void)workspace, (void)size;
    FAIL_IF_TOLD();
    for (int i = 0; i < *y_side * *y_side; i++) {
        float sum = 0;
        for (int j = 0; j < *w_side * *w_side; j++)
            sum += w[j] * x[(i / *y_side + j / *w_side) * *x_side + i % *y_side + j % *w_side];
        y[i] = *alpha * sum + *beta * y[i];
    }
    return 0;
}
#endif
