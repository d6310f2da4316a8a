/* Checks a string that a library has written into the program's buffer. */
#ifndef CUDAWHY_SHIM_CUDA_RETURNED_TEXT_H
#define CUDAWHY_SHIM_CUDA_RETURNED_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the buffer holds a string that is NUL-terminated and not empty. */
static inline bool is_terminated_text(const char *text, size_t size)
{
    for (size_t i = 0; text && i < size; i++)
        if (!text[i])
            return i > 0;
    return false;
}

#endif
