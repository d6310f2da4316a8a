/* A library that asks cuDNN for its version. */
#include <stddef.h>

size_t cudnnGetVersion(void);

int ask(void)
{
    return cudnnGetVersion() > 0;
}
