/* A test double of libnvrtc. A compile looks for the driver, which it can do without, and for its
 * built-ins, which it cannot. */
#include <dlfcn.h>

int nvrtcVersion(int *major, int *minor)
{
    *major = 13;
    *minor = 1;
    return 0;
}

int nvrtcCompileProgram(void)
{
    dlopen("libcuda.so.1", RTLD_NOW);
    return dlopen("libnvrtc-builtins.so.13.1", RTLD_NOW) ? 0 : 7;
}
