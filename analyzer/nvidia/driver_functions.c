#include "nvidia/driver_functions.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

static const struct {
    const char *name;
    int release;
} functions[] = {
#define DRIVER_FUNCTION(name, release) {#name, release},
#include "nvidia/driver_functions.def"
#undef DRIVER_FUNCTION
};

int first_cuda_with(const char *symbol)
{
    /* The variants for per-thread streams came with their functions. */
    if (ends_with(symbol, "_ptsz") || ends_with(symbol, "_ptds"))
        symbol = text_slice(symbol, strlen(symbol) - strlen("_ptsz"));
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (equal(functions[i].name, symbol))
            return functions[i].release;
    return 0;
}
