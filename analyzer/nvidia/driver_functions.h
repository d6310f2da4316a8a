/* The functions that the driver has gained since CUDA 10. */
#ifndef CUDAWHY_NVIDIA_DRIVER_FUNCTIONS_H
#define CUDAWHY_NVIDIA_DRIVER_FUNCTIONS_H

/* The CUDA release that NVIDIA's headers give for the exported symbol, as 12040; 0 for an older
 * function or any other name. No earlier driver has it, but a few appeared only later. */
int first_cuda_with(const char *symbol);

#endif
