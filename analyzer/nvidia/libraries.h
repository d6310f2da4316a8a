/* What a library's name says, and what is known of NVIDIA's libraries by name. */
#ifndef CUDAWHY_NVIDIA_LIBRARIES_H
#define CUDAWHY_NVIDIA_LIBRARIES_H

#include <stdbool.h>
#include <stdint.h>

#include "watched.h"

/* These take a name or a path. Of "dir/libcudnn-74a4c495.so.9.1.0", as a wheel renames it: */
const char *library_stem(const char *name);   /* "libcudnn" */
const char *library_suffix(const char *name); /* "9.1.0"; "" if it has no version */
int library_major(const char *name);          /* 9; -1 if it has no version */
bool library_is_renamed(const char *name);    /* true */

/* Whether it is a part of glibc, all of which must be the running loader's own. */
bool library_is_glibcs(const char *name);

enum family_id {
    FAMILY_DRIVER,
    FAMILY_RUNTIME,
    FAMILY_CUDNN,
    FAMILY_CUBLAS,
    FAMILY_NVRTC,
    FAMILY_OTHER,
};

enum { OLDEST_PACKAGED_CUDA = 11, NEWEST_KNOWN_CUDA = 13 };

/* Libraries that are released and installed together. */
struct family {
    enum family_id id;
    const char *title;
    const char *stems;
    bool is_essential;   /* whoever asks for it cannot use the GPU as intended without it */
    bool probes_driver;  /* may look for libcuda when the program has not asked for a GPU */
    const char *package; /* as in "nvidia-PACKAGE-cu12" */
    const char *conda_package;
    const char *system_package; /* as in "PACKAGE-12-8" */
    int soname_majors[3];       /* under CUDA 11, 12 and 13; zeros if the same under all */
};

/* NULL unless the name is one of NVIDIA's. */
const struct family *family_of(const char *name);
const struct family *family_of_api(enum api api);
/* From NULL, through all of them, to NULL. */
const struct family *next_family(const struct family *family);
bool is_in_family(const char *name, enum family_id id);

/* libcuda and NVML, which must be of the kernel module's release. */
bool library_comes_with_the_driver(const char *name);

/* libcudnn.so.N itself, which from cuDNN 8 on only passes calls to the sub-libraries. */
bool is_cudnn_dispatcher(const char *name);

/* Whether healthy programs are known to try this library and carry on without it. */
bool library_is_optional(const char *name);
/* One of those that some programs do depend on, such as TensorRT. */
bool library_is_an_add_on(const char *name);

/* Each gives 0 when the name does not tell. */
int cuda_major_of_soname(const char *soname);
int cuda_major_of_package(const char *package);

/* "9.10.2" for cudnnGetVersion's 91002; NULL for a function that gives no library's own version. */
const char *version_from_call(const char *function, int64_t value);

#endif
