/* A test double of the front library of cuDNN 8.5 and 8.7: it loads a sub-library at first use, and
 * takes any error that dlerror then gives for a failure of that load. With CHECKS_HANDLE it does so
 * only if dlopen returned NULL, as 8.9.7 does. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef CHECKS_HANDLE
#define CHECKS_HANDLE 0
#endif

int cudnnCreateConvolutionDescriptor(void *descriptor)
{
    (void)descriptor;
    const char *name = "libcudnn_cnn_infer.so.8";
    void *library = dlopen(name, RTLD_NOW);
    const char *error = dlerror();
    if (!library || (error && !CHECKS_HANDLE)) {
        fprintf(stderr, "Could not load library %s. Error: %s\n", name, error);
        abort();
    }
    return 0;
}
