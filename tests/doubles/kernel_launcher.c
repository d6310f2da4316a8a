/* A test double of a framework's library, which launches one of its kernels. */
int cudaLaunchKernel(void);

int launch(void)
{
    /* volatile prevents a tail call, which would hide this library as the caller. */
    volatile int status = cudaLaunchKernel();
    return status;
}
