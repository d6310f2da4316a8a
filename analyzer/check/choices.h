/* Which copy of each library an environment would load. */
#ifndef CUDAWHY_CHECK_CHOICES_H
#define CUDAWHY_CHECK_CHOICES_H

#include "nvidia/libraries.h"
#include "trace/records.h"

/* Where to look for libraries. If neither list has a CUDA library, the search path is used. */
struct sources {
    LIST(const char) files; /* the libraries of the checked ELF file, if `is_for_a_file` */
    bool is_for_a_file;
    LIST(const char) dirs; /* the library directories of a Python environment */
};

struct choice {
    const char *name;         /* to give dlopen: a path, or a soname; NULL if there is none */
    const char *elsewhere;    /* if there is none: an installed copy that is off the search path */
    const char *prerequisite; /* a library to load before it; may be NULL */
    int cuda_major;           /* 0 if it is not known */
};

/* Among several majors, prefers the newest that `--require` allows and the driver supports. */
struct choice choose_library(const struct sources *sources, const struct family *family,
                             const struct check *check, int64_t driver_cuda);

#endif
