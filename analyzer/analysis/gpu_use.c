#include "analysis/gpu_use.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/libraries.h"

static const char *const QUERY_WORDS[] = {"cuInit",  "Get",      "Peek",
                                          "Version", "TotalMem", "ComputeCapability"};

/* A context is not enough: programs that list the GPUs make one to read its free memory. */
static const char *const WORK_WORDS[] = {
    "Launch",  "cudaMalloc", "cuMemAlloc", "cuMemCreate",  "Memcpy",      "Memset",
    "Exec",    "Forward",    "Backward",   "Gemm",         "gemm",        "Matmul",
    "ncclAll", "ncclSend",   "ncclRecv",   "cublasCreate", "ncclCommInit"};

static bool has_any(const char *function, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(function, words[i]))
            return true;
    return false;
}

bool is_query(const struct call *call)
{
    return (call->watched && family_of_api(call->watched->api)->only_monitors) ||
           has_any(call->function, QUERY_WORDS, COUNT_OF(QUERY_WORDS));
}

static bool is_gpu_work(const struct call *call)
{
    return !call->status.code && !is_query(call) && !contains(call->function, "Host") &&
           (equal(call->function, "cudnnCreate") ||
            has_any(call->function, WORK_WORDS, COUNT_OF(WORK_WORDS)));
}

static const struct call *last_work_among(LIST(const struct call) calls)
{
    for (size_t i = calls.count; i-- > 0;)
        if (is_gpu_work(calls.items[i]))
            return calls.items[i];
    return NULL;
}

const struct call *last_gpu_work(const struct process *process)
{
    if (!process->has_successes)
        return NULL;
    const struct call *handle = last_work_among(process->calls);
    const struct call *other = last_work_among(process->successes);
    return !other || (handle && handle->when.order > other->when.order) ? handle : other;
}

bool did_gpu_work_after(const struct process *process, struct event_time when)
{
    const struct call *work = last_gpu_work(process);
    return work && work->when.order > when.order;
}
