/* A test double that stands for any watched library. Its functions return the status that they
 * are handed, or a value that shows whether their arguments arrived intact. */
#include <errno.h>
#include <stddef.h>

#ifndef VERSION
#define VERSION 91002
#endif

size_t cudnnGetVersion(void)
{
    return VERSION;
}

int cudnnCreate(int status)
{
    errno = ENOTTY;
    return status;
}

#define GIVES_BACK(function)                                                                       \
    int function(int status)                                                                       \
    {                                                                                              \
        return status;                                                                             \
    }

GIVES_BACK(cudnnDestroy)
GIVES_BACK(cudnnBackendFinalize)
GIVES_BACK(cublasLtMatmulAlgoGetHeuristic)
GIVES_BACK(cudaMalloc)
GIVES_BACK(cudaGetDeviceCount)
GIVES_BACK(cudaEventQuery)
GIVES_BACK(cudaDeviceSynchronize)
GIVES_BACK(cudaDeviceEnablePeerAccess)
GIVES_BACK(cuStreamQuery_ptsz)
GIVES_BACK(cuCtxGetDevice)
GIVES_BACK(cuModuleLoadData)
GIVES_BACK(cuModuleGetFunction)
GIVES_BACK(nvmlInit_v2)
GIVES_BACK(ncclCommInitAll)
GIVES_BACK(__nvJitLinkCreate_12_4)
GIVES_BACK(cusparseCreate)
GIVES_BACK(cusolverDnCreate)
GIVES_BACK(cufftCreate)
GIVES_BACK(curandCreateGenerator)

/* Not a status: one of the legacy BLAS routines. */
int cublasIsamax(int index)
{
    return index;
}

int cudnnSetCallback(void (*callback)(void))
{
    callback();
    return 0;
}

#define EIGHT(x)                                                                                   \
    long x##0, long x##1, long x##2, long x##3, long x##4, long x##5, long x##6, long x##7
#define SUM(x)                                                                                     \
    (x##0 + 2 * x##1 + 3 * x##2 + 5 * x##3 + 7 * x##4 + 11 * x##5 + 13 * x##6 + 17 * x##7)

/* The watched function with the most arguments: 32 integers and a double. */
int cudnnNormalizationBackward(EIGHT(a), EIGHT(b), double scale, EIGHT(c), EIGHT(d))
{
    return (int)(scale * (double)(SUM(a) + 19 * SUM(b) + 23 * SUM(c) + 29 * SUM(d)));
}

/* An odd number of words on the stack. Returns how far the stack is from being aligned. */
int cudnnConvolutionForward(EIGHT(a), long b, long c, long d, long e, long *last)
{
    *last = SUM(a) + b + c + d + e;
    return (int)((size_t)__builtin_frame_address(0) % 16);
}

struct triple {
    unsigned x, y, z;
};

struct extent {
    long width, height, depth;
};

struct id {
    unsigned char bytes[128];
};

/* These three take structs as the real ones do, and give back one digit for each value. */
int cudaLaunchKernel(long kernel, struct triple grid, struct triple block, long a, long b, long c)
{
    const long digits[] = {kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, a, b, c};
    long number = 0;
    for (size_t i = 0; i < sizeof digits / sizeof *digits; i++)
        number = number * 10 + digits[i];
    return (int)number;
}

int cudaMalloc3D(long place, struct extent extent)
{
    return (int)(place * 1000 + extent.width * 100 + extent.height * 10 + extent.depth);
}

int ncclCommInitRank(long place, int count, struct id id, int rank)
{
    return (int)place * 10000 + count * 1000 + id.bytes[0] * 100 + id.bytes[127] * 10 + rank;
}

/* Functions that do nothing, and whose real versions take many arguments, for the benchmark. */
int cuLaunchKernel(void)
{
    return 0;
}

int cublasGemmEx(void)
{
    return 0;
}

int cudnnRNNBackwardDataEx(void)
{
    return 0;
}
