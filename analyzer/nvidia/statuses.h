/* The names and meanings of status codes. */
#ifndef CUDAWHY_NVIDIA_STATUSES_H
#define CUDAWHY_NVIDIA_STATUSES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"
#include "watched.h"

/* A numbering of statuses. Each API has two, since a major release may renumber them, as cuDNN 9
 * did. The old one is empty for the others. */
enum status_table {
    STATUSES_UNKNOWN,
#define WATCHED_LIBRARY(id, ...) STATUSES_OLD_##id, STATUSES_##id,
#include "libraries.def"
    STATUS_TABLE_COUNT,
};

/* The runtime and the driver share these numbers. */
enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_STUB_LIBRARY = 34,
    CUDA_INSUFFICIENT_DRIVER = 35,
    CUDA_DEVICE_UNAVAILABLE = 46,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_DEVICE = 101,
    CUDA_PTX_TOO_NEW = 222,
    CUDA_DRIVER_MISMATCH = 803,
    CUDA_COMPAT_REFUSED = 804,
    CUDA_UNKNOWN = 999,
};

struct status {
    enum status_table table;
    int64_t code;
};

/* library_major is -1 when it is not known. */
struct status status_of(enum api api, int library_major, int64_t code);

/* NULL for a number that the headers do not name. */
const char *status_name(struct status status);

bool status_is_named(struct status status, const char *names_between_spaces);
/* Whether it is a status of the runtime or of the driver, and has this number. */
bool status_is_cudas(struct status status, int code);

/* Every status that has a name. */
LIST(const struct status) named_statuses(void);

/* "cuDNN 9", "the CUDA runtime" */
const char *status_table_title(enum status_table table);
/* Whether a user may type this lower-case word for the table: "cudnn", "cuda", "cudart". */
bool status_table_answers_to(enum status_table table, const char *word);
/* "cuda", and then one such word for each library: for the help and the completion of `explain`. */
LIST(const char) status_library_words(void);
/* "cudnn8" for "cudnn" and 8. The word itself, if its library never renumbered its statuses. */
const char *status_word_for_major(const char *word, int major);

/* Whether healthy programs get this result from this function as they probe for what works. */
bool status_is_routine(const char *function, struct status status);

/* Whether programs often recover from it, so that it matters only if they then fail. */
bool status_is_survivable(struct status status);

bool status_means_no_memory(struct status status);
/* Whether the library refused the arguments or the operation, before it could use the GPU. */
bool status_means_rejected_request(struct status status);
bool status_means_library_not_loaded(struct status status);
bool status_means_mixed_releases(struct status status);

#endif
