#include "cuda/device_argument.h"

#include "rt/nolibc.h"

int device_argument_of(const struct watched *function)
{
    /* The names are arrays, since a pointer would cost a relocation at every process start. */
    static const struct {
        char name[47];
        unsigned char index;
    } rows[] = {
#define DEVICE_ARGUMENT(name, index) {#name, index},
#include "watched_device_arguments.def"
#undef DEVICE_ARGUMENT
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (text_equal(rows[i].name, watched_name(function)))
            return rows[i].index;
    return -1;
}
