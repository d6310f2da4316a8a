/* Which copy of each library an environment would load. */
#ifndef CUDAWHY_CHECK_CHOICES_H
#define CUDAWHY_CHECK_CHOICES_H

#include "nvidia/libraries.h"
#include "trace/records.h"

/* Where to choose from: the first of these that has any CUDA library, or else the loader's own
 * search. */
struct sources {
    struct list files; /* that an ELF file resolves to, if `is_for_a_file` */
    bool is_for_a_file;
    struct list dirs; /* a Python environment's own */
};

struct choice {
    const char *name;      /* to give dlopen: a path, or a soname; NULL if there is none */
    const char *elsewhere; /* then, a copy that is installed and would not be loaded */
    const char *companion; /* for the caller to load first; may be NULL */
    int cuda_major;        /* 0 if it is not known */
};

/* Of several majors, the newest that `require` allows and a driver for `driver_cuda` runs. */
struct choice choose_library(const struct sources *sources, const struct family *family,
                             const struct check *check, int64_t driver_cuda);

#endif
