/* Trials of the runtime, cuBLAS and NVRTC. */
#include "probe/probe.h"

#include <stdio.h>

enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, MAX_ARCHITECTURES = 128 };

void try_runtime(const char *name, int unused)
{
    int version = 0;
    (void)unused;
    void *runtime = open_library(name);
    send_path(runtime);
    /* The runtime of CUDA 11 needs a GPU even for this call. */
    if (((int (*)(int *))function_in(runtime, "cudaRuntimeGetVersion"))(&version) == 0)
        send_field("version", "%d.%d", version / 1000, version % 1000 / 10);
}

void try_copy(const char *name, int unused)
{
    const int sent = 0x600d;
    int received = 0;
    int count = 0;
    void *memory = NULL;
    (void)unused;
    void *runtime = open_library(name);
    CALL(runtime, cudaGetDeviceCount, (int *), &count);
    CALL(runtime, cudaMalloc, (void **, size_t), &memory, sizeof sent);
    CALL(runtime, cudaMemcpy, (void *, const void *, size_t, int), memory, &sent, sizeof sent,
         HOST_TO_DEVICE);
    CALL(runtime, cudaMemcpy, (void *, const void *, size_t, int), &received, memory, sizeof sent,
         DEVICE_TO_HOST);
    if (received != sent)
        fail("data copied to the GPU came back changed");
    send_field("detail", "the runtime copied to the GPU and back");
}

void try_cublas(const char *name, int unused)
{
    int parts[3] = {0};
    (void)unused;
    void *cublas = open_library(name);
    send_path(cublas);
    for (int i = 0; i < 3; i++)
        CALL(cublas, cublasGetProperty, (int, int *), i, &parts[i]);
    send_field("version", "%d.%d.%d", parts[0], parts[1], parts[2]);
}

void try_matmul(const char *name, int unused)
{
    static const float matrix[] = {1, 2, 3, 4}, square[] = {7, 10, 15, 22}, zeros[4];
    const float one = 1;
    void *handle = NULL;
    (void)unused;
    void *cublas = open_library(name);
    CALL(cublas, cublasCreate_v2, (void **), &handle);
    void *in = copy_to_gpu(matrix, 4);
    void *out = copy_to_gpu(zeros, 4);
    CALL(cublas, cublasSgemm_v2,
         (void *, int, int, int, int, int, const float *, void *, int, void *, int, const float *,
          void *, int),
         handle, 0, 0, 2, 2, 2, &one, in, 2, in, 2, zeros, out, 2);
    expect_on_gpu(out, square, 4);
    send_field("detail", "cuBLAS got the right result");
}

/* Chooses as frameworks do: the newest architecture that NVRTC supports and the GPU can run. If
 * there is none, returns the GPU's own, which NVRTC will refuse. */
static int choose_architecture(void *nvrtc, int capability)
{
    int known[MAX_ARCHITECTURES] = {0};
    int count = 0;
    int best = 0;
    int (*get_count)(int *) = dlsym(nvrtc, "nvrtcGetNumSupportedArchs");
    if (!get_count || get_count(&count) || count > MAX_ARCHITECTURES)
        return 0;
    CALL(nvrtc, nvrtcGetSupportedArchs, (int *), known);
    for (int i = 0; i < count; i++)
        best = known[i] <= capability && known[i] > best ? known[i] : best;
    return best ? best : capability;
}

void try_nvrtc(const char *name, int capability)
{
    static const char source[] = "__global__ void twice(float *x) { x[threadIdx.x] *= 2; }";
    int major = 0;
    int minor = 0;
    char option[64];
    void *program = NULL;
    void *nvrtc = open_library(name);
    send_path(nvrtc);
    CALL(nvrtc, nvrtcVersion, (int *, int *), &major, &minor);
    send_field("version", "%d.%d", major, minor);
    int architecture = capability ? choose_architecture(nvrtc, capability) : 0;
    snprintf(option, sizeof option, "--gpu-architecture=compute_%d", architecture);
    CALL(nvrtc, nvrtcCreateProgram, (void **, const char *, const char *, int, void *, void *),
         &program, source, "probe.cu", 0, NULL, NULL);
    CALL(nvrtc, nvrtcCompileProgram, (void *, int, const char **), program, architecture != 0,
         (const char *[]){option});
    send_field("detail", "compiled a kernel");
}
