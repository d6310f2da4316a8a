/* Records the watched calls that fail, and the successes that the function's role asks for. */
#ifndef CUDAWHY_SHIM_CUDA_CALLS_H
#define CUDAWHY_SHIM_CUDA_CALLS_H

/* Call this before any library is patched. */
void calls_init(void);

#endif
