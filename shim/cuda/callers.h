/* Remembers who has called a function successfully, so that only a library's first such call is
 * recorded and its later ones stay cheap. Lock-free. */
#ifndef CUDAWHY_SHIM_CUDA_CALLERS_H
#define CUDAWHY_SHIM_CUDA_CALLERS_H

#include "cuda/thunks.h"

/* Returns true once for each hash of a function, its library and a caller. A forked child keeps its
 * parent's callers, since it also inherits their calls. */
bool caller_is_new(uint64_t hash);

/* A cache of the call sites whose library is already known, which saves looking that library up. */
enum { CALL_SITE_BITS = 9 };
#pragma GCC visibility push(hidden)
extern _Atomic uint64_t call_sites[1 << CALL_SITE_BITS];
extern _Atomic uint64_t call_site_salt; /* changing it empties the cache */
#pragma GCC visibility pop

static inline uint64_t call_site_hash(const struct thunk *thunk, uintptr_t return_address)
{
    return ((((uintptr_t)thunk << 44) ^ return_address) + call_site_salt) * 0x9e3779b97f4a7c15U;
}

/* Inline, because it is most of what a hot query costs. */
static inline bool call_site_is_known(const struct thunk *thunk, uintptr_t return_address)
{
    uint64_t hash = call_site_hash(thunk, return_address);
    return call_sites[hash >> (64 - CALL_SITE_BITS)] == hash;
}

void call_site_remember(const struct thunk *thunk, uintptr_t return_address);

/* Call this when an object is unloaded, since another may get its addresses. */
void call_sites_forget(void);

#endif
