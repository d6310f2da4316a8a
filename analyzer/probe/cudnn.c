/* Trials of cuDNN. It loads each sub-library on first use, so a dlopen of it proves little. */
#include "probe/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FLOAT = 0, NCHW = 0, CROSS_CORRELATION = 1, IMPLICIT_GEMM = 0, PATH_MAX_LEN = 8192 };

static void check_sublibrary(void *cudnn, const char *function)
{
    require_success(cudnn, function, ((int (*)(void))function_in(cudnn, function))());
}

static bool open_from_search_path(const Dl_serinfo *search, const char *name)
{
    const Dl_serpath *dirs = search->dls_serpath;
    char path[PATH_MAX_LEN];
    for (unsigned i = 0; i < search->dls_cnt; i++) {
        snprintf(path, sizeof path, "%s/%s", dirs[i].dls_name, name);
        if (access(path, F_OK) == 0)
            return open_library(path);
    }
    return false;
}

/* No call loads the engines without a GPU. So look for them as the graph library will: under the
 * same names, along its own search path. */
static void open_engines(int major, int minor, int patch)
{
    static const char *const engines[] = {"engines_precompiled", "heuristic",
                                          "engines_runtime_compiled", "engines_tensor_ir"};
    char names[3][128];
    Dl_serinfo size;
    snprintf(names[0], sizeof *names, "libcudnn_graph.so.%d", major);
    void *graph = dlopen(names[0], RTLD_NOW | RTLD_NOLOAD);
    Dl_serinfo *search =
        graph && dlinfo(graph, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    if (!search)
        return;
    *search = size;
    dlinfo(graph, RTLD_DI_SERINFO, search);
    /* cuDNN 9.20 and later also load the last engine, but work without it. */
    for (int i = 0; i < (major > 9 || minor >= 20 ? 4 : 3); i++) {
        snprintf(names[0], sizeof *names, "libcudnn_%s.so.%d.%d.%d", engines[i], major, minor,
                 patch);
        snprintf(names[1], sizeof *names, "libcudnn_%s.so.%d.%d", engines[i], major, minor);
        snprintf(names[2], sizeof *names, "libcudnn_%s.so.%d", engines[i], major);
        if (open_from_search_path(search, names[0]) || open_from_search_path(search, names[1]) ||
            open_from_search_path(search, names[2]))
            continue;
        if (i < 3)
            open_library(names[2]);
        else
            dlopen(names[2], RTLD_NOW);
    }
    free(search);
}

void try_cudnn(const char *name, int is_for_inference)
{
    /* A bundle for inference needs only the first two of each list. */
    static const char *const checks_in_8[] = {"cudnnOpsInferVersionCheck",
                                              "cudnnCnnInferVersionCheck",
                                              "cudnnOpsTrainVersionCheck",
                                              "cudnnCnnTrainVersionCheck",
                                              "cudnnAdvInferVersionCheck",
                                              "cudnnAdvTrainVersionCheck",
                                              NULL};
    static const char *const checks_in_9[] = {"cudnnOpsVersionCheck", "cudnnCnnVersionCheck",
                                              "cudnnGraphVersionCheck", "cudnnAdvVersionCheck",
                                              NULL};
    void *descriptor = NULL;
    void *cudnn = open_library(name);
    send_path(cudnn);
    int version = (int)((size_t(*)(void))function_in(cudnn, "cudnnGetVersion"))();
    int unit = version < 10000 ? 1000 : 10000;
    int major = version / unit;
    send_field("version", "%d.%d.%d", major, version % unit / 100, version % 100);
    const char *const *parts = major == 8 ? checks_in_8 : checks_in_9;
    for (int i = 0; major != 7 && parts[i] && (i < 2 || !is_for_inference); i++)
        check_sublibrary(cudnn, parts[i]);
    CALL(cudnn, cudnnCreateTensorDescriptor, (void **), &descriptor);
    CALL(cudnn, cudnnCreateConvolutionDescriptor, (void **), &descriptor);
    if (!is_for_inference)
        CALL(cudnn, cudnnCreateRNNDescriptor, (void **), &descriptor);
    if (major >= 9)
        open_engines(major, version % unit / 100, version % 100);
    if (major >= 8)
        send_field("detail", "%s",
                   is_for_inference ? "its inference sub-libraries load"
                                    : "all sub-libraries load");
}

static void *square_tensor(void *cudnn, int side)
{
    void *tensor = NULL;
    CALL(cudnn, cudnnCreateTensorDescriptor, (void **), &tensor);
    CALL(cudnn, cudnnSetTensor4dDescriptor, (void *, int, int, int, int, int, int), tensor, NCHW,
         FLOAT, 1, 1, side, side);
    return tensor;
}

void try_convolution(const char *name, int unused)
{
    static const float image[] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, weights[] = {1, 0, 0, 2};
    static const float result[] = {11, 14, 20, 23}, zeros[4];
    const float one = 1;
    void *handle = NULL;
    void *filter = NULL;
    void *convolution = NULL;
    (void)unused;
    void *cudnn = open_library(name);
    CALL(cudnn, cudnnCreate, (void **), &handle);
    CALL(cudnn, cudnnCreateFilterDescriptor, (void **), &filter);
    CALL(cudnn, cudnnSetFilter4dDescriptor, (void *, int, int, int, int, int, int), filter, FLOAT,
         NCHW, 1, 1, 2, 2);
    CALL(cudnn, cudnnCreateConvolutionDescriptor, (void **), &convolution);
    CALL(cudnn, cudnnSetConvolution2dDescriptor, (void *, int, int, int, int, int, int, int, int),
         convolution, 0, 0, 1, 1, 1, 1, CROSS_CORRELATION, FLOAT);
    void *out = copy_to_gpu(zeros, 4);
    /* This algorithm needs no workspace, and every release has it. */
    CALL(cudnn, cudnnConvolutionForward,
         (void *, const float *, void *, void *, void *, void *, void *, int, void *, size_t,
          const float *, void *, void *),
         handle, &one, square_tensor(cudnn, 3), copy_to_gpu(image, 9), filter,
         copy_to_gpu(weights, 4), convolution, IMPLICIT_GEMM, NULL, 0, zeros,
         square_tensor(cudnn, 2), out);
    expect_on_gpu(out, result, 4);
    send_field("detail", "cuDNN got the right result");
}
