#include "nvidia/kernel_faults.h"

#include "base/arena.h"
#include "base/text.h"

/* From the descriptions of CUresult in cuda.h. */
static const struct kernel_fault faults[] = {
    {700, "used an invalid memory address",
     "an index out of range, freed memory, or a pointer to the host or to another GPU", false},
    {702, "ran for too long, and the driver stopped it",
     "a long or endless kernel on a GPU that also drives a display", true},
    {710, "failed an assertion",
     "an index out of range, such as a token id or a class label that is too large", false},
    {714, "overflowed or corrupted its stack", "deep recursion, or a write outside a local array",
     false},
    {715, "ran an illegal instruction", "overwritten memory, or code that is meant for another GPU",
     false},
    {716, "used a misaligned address", "a pointer that was cast to a wider type", false},
    {717, "used an address in the wrong kind of memory",
     "an atomic operation on a pointer to local memory", false},
    {718, "jumped to an invalid address", "a bad function pointer or virtual call", false},
    {719, "crashed", "an invalid pointer, or an index outside shared memory; rarely, a failing GPU",
     false},
    {721, "ended without freeing its tensor memory", "a path that skips the deallocation", false},
};

const struct kernel_fault *kernel_fault_of(struct status status)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (status_is_cudas(status, faults[i].code))
            return &faults[i];
    return NULL;
}

const struct kernel_fault *kernel_fault_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(faults); i++)
        if (equal(name, status_name((struct status){STATUSES_RUNTIME, faults[i].code})) ||
            equal(name, status_name((struct status){STATUSES_DRIVER, faults[i].code})))
            return &faults[i];
    return NULL;
}
