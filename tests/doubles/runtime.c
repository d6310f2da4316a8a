/* A test double of libcudart, which makes a driver call and ignores its failure. */
int cuModuleLoadData(int status);

int cudaSetDevice(int device)
{
    return cuModuleLoadData(209) != 209 || device;
}
