/* A test double of the runtime's and the driver's functions that take a device number, on a machine
 * with one GPU. */
enum { INVALID_DEVICE = 101 };

int cudaSetDevice(int device)
{
    return device ? INVALID_DEVICE : 0;
}

int cuDeviceGet(int *handle, int ordinal)
{
    (void)handle;
    return ordinal ? INVALID_DEVICE : 0;
}

int cudaDeviceGetAttribute(int *value, int attribute, int device)
{
    (void)value, (void)attribute;
    return device ? INVALID_DEVICE : 0;
}
