#include "nvidia/statuses.h"

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/libraries.h"
#include "nvidia/patterns.h"

static const struct {
    enum status_table table;
    int code;
    const char *name;
} names[] = {
#define STATUS(table, code, name) {STATUSES_##table, code, #name},
#include "nvidia/status_names.def"
#undef STATUS
};

/* enum status_table has STATUSES_UNKNOWN, and then each API's old and current table. */
static enum status_table table_of(enum api api, bool is_old)
{
    return 2 * api + (is_old ? 1 : 2);
}

static bool is_old_table(enum status_table table)
{
    return table % 2;
}

/* NULL for STATUSES_UNKNOWN. */
static const struct family *family_of_table(enum status_table table)
{
    return table == STATUSES_UNKNOWN ? NULL : family_of_api((table - 1) / 2);
}

static struct status_labels labels_of(enum status_table table)
{
    const struct family *family = family_of_table(table);
    if (!family)
        return (struct status_labels){.title = "an unknown library"};
    struct status_labels labels = is_old_table(table) ? family->old_statuses : family->statuses;
    labels.title = or_else(labels.title, family->title);
    return labels;
}

struct status status_of(enum api api, int library_major, int64_t code)
{
    const struct family *family = family_of_api(api);
    bool is_old =
        family->renumbered.major && (library_major < 0 ? code < family->renumbered.lowest_status
                                                       : library_major < family->renumbered.major);
    return (struct status){table_of(api, is_old), code};
}

const char *status_name(struct status status)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].table == status.table && names[i].code == status.code)
            return names[i].name;
    return NULL;
}

LIST(const struct status) named_statuses(void)
{
    LIST(const struct status) statuses = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        list_add(&statuses, NEW(struct status, names[i].table, names[i].code));
    return statuses;
}

const char *status_table_title(enum status_table table)
{
    return labels_of(table).title;
}

bool status_table_answers_to(enum status_table table, const char *word)
{
    return matches_patterns(word, labels_of(table).words);
}

LIST(const char) status_library_words(void)
{
    LIST(const char) words = {0};
    list_add(&words, "cuda");
    for (enum api api = 0; api < API_COUNT; api++)
        list_add(&words, first_pattern(family_of_api(api)->statuses.words));
    return words;
}

const char *status_word_for_major(const char *word, int major)
{
    for (enum api api = 0; api < API_COUNT; api++)
        if (equal(word, first_pattern(family_of_api(api)->old_statuses.words)))
            return format("%s%d", word, major);
    return word;
}

bool status_is_named(struct status status, const char *names_between_spaces)
{
    return is_one_of(status_name(status), names_between_spaces);
}

bool status_is_cudas(struct status status, int code)
{
    return status.code == code &&
           (status.table == STATUSES_DRIVER || status.table == STATUSES_RUNTIME);
}

/* Each cuDNN 9 release adds statuses, but the thousands digit always gives the category. */
static struct status category_of(struct status status)
{
    if (status.table == STATUSES_CUDNN)
        status.code = status.code / 1000 * 1000;
    return status;
}

/* Whether the failure is only the negative answer to a query: there is no context, the module has
 * no such kernel, the attribute is unknown. */
static bool is_negative_answer(const char *function, struct status status)
{
    if (contains(function, "CtxGet") || starts_with(function, "cuCtxPopCurrent"))
        return status_is_named(
            status,
            "CUDA_ERROR_INVALID_CONTEXT CUDA_ERROR_NOT_INITIALIZED CUDA_ERROR_NOT_SUPPORTED");
    if (contains(function, "ModuleGet") || contains(function, "LibraryGet"))
        return status_is_named(status, "CUDA_ERROR_NOT_FOUND cudaErrorSymbolNotFound");
    /* Frameworks ask for memory that other machines can share, and fall back to ordinary memory. */
    if (equal(function, "cuMemCreate"))
        return status_is_named(status, "CUDA_ERROR_NOT_PERMITTED CUDA_ERROR_NOT_SUPPORTED "
                                       "CUDA_ERROR_INVALID_VALUE CUDA_ERROR_SYSTEM_NOT_READY");
    if (ends_with(function, "DeviceGetAttribute") &&
        status_is_named(status, "CUDA_ERROR_INVALID_VALUE cudaErrorInvalidValue"))
        return true;
    return contains(function, "DeviceGet") &&
           !is_one_of(function, "cuDeviceGet cuDeviceGetCount") &&
           status_is_named(status, "CUDA_ERROR_NOT_SUPPORTED cudaErrorNotSupported");
}

bool status_is_routine(const char *function, struct status status)
{
    /* These mean a faulty installation, although their category is NOT_SUPPORTED. */
    if (status.table == STATUSES_CUDNN && status.code >= 3005 && status.code <= 3009)
        return false;
    if (status_is_named(category_of(status), "CUDNN_STATUS_BAD_PARAM"))
        return starts_with(function, "cudnnBackend") || contains(function, "Algorithm") ||
               contains(function, "WorkspaceSize");
    return starts_with(function, "cuGetProcAddress") || is_negative_answer(function, status) ||
           status_is_named(
               category_of(status),
               "CUDNN_STATUS_NOT_SUPPORTED CUBLAS_STATUS_NOT_SUPPORTED ncclInProgress "
               "cudaErrorNotReady CUDA_ERROR_NOT_READY "
               "cudaErrorCudartUnloading CUDA_ERROR_DEINITIALIZED "
               "cudaErrorPeerAccessAlreadyEnabled CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED "
               "cudaErrorHostMemoryAlreadyRegistered CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED "
               "cudaErrorSetOnActiveProcess CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE");
}

bool status_is_survivable(struct status status)
{
    const struct family *family = family_of_table(status.table);
    /* Allocators free their cache and try again. */
    return (family && family->only_monitors) ||
           status_is_named(status, "cudaErrorMemoryAllocation CUDA_ERROR_OUT_OF_MEMORY");
}

bool status_means_no_memory(struct status status)
{
    return status_is_named(
        status, "CUDA_ERROR_OUT_OF_MEMORY cudaErrorMemoryAllocation CUBLAS_STATUS_ALLOC_FAILED "
                "CUDNN_STATUS_ALLOC_FAILED CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED");
}

bool status_means_rejected_request(struct status status)
{
    const char *name = status_name(category_of(status));
    return contains(name, "BAD_PARAM") || contains(name, "INVALID") || contains(name, "Invalid") ||
           contains(name, "NOT_SUPPORTED") || contains(name, "ARCH_MISMATCH");
}

bool status_means_library_not_loaded(struct status status)
{
    return status_is_named(status, "CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED "
                                   "CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE "
                                   "CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING "
                                   "CUDNN_STATUS_RUNTIME_PREREQUISITE_MISSING "
                                   "NVRTC_ERROR_BUILTIN_OPERATION_FAILURE");
}

bool status_means_mixed_releases(struct status status)
{
    return status_is_named(status, "CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH "
                                   "CUDNN_STATUS_VERSION_MISMATCH");
}
