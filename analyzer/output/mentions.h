/* Finds the words of an error that tie it to the GPU, or to a load that failed. */
#ifndef CUDAWHY_OUTPUT_MENTIONS_H
#define CUDAWHY_OUTPUT_MENTIONS_H

#include "output/exception.h"

struct failed_dlopen {
    const char *name;    /* as it was passed */
    const char *subject; /* the file that the loader's error is about; may be NULL */
};

LIST(const char) mentions_of_exception(const struct exception *exception,
                                       LIST(struct failed_dlopen) failed_dlopens);
LIST(const char) mentions_of_line(const char *text, LIST(struct failed_dlopen) failed_dlopens);

#endif
