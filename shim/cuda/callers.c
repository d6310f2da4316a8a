#include "cuda/callers.h"

enum { MAX_CALLERS = 4096, MAX_PROBES = 64 };

LARGE_TABLE static _Atomic uint64_t callers[MAX_CALLERS];
LARGE_TABLE _Atomic uint64_t call_sites[1 << CALL_SITE_BITS];
_Atomic uint64_t call_site_salt;

bool caller_is_new(uint64_t hash)
{
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        _Atomic uint64_t *slot = &callers[(hash + probe) % MAX_CALLERS];
        uint64_t found = *slot;
        if (!found && atomic_compare_exchange_strong(slot, &found, hash))
            return true;
        if (found == hash)
            break;
    }
    return false;
}

void call_site_remember(const struct thunk *thunk, uintptr_t return_address)
{
    uint64_t hash = call_site_hash(thunk, return_address);
    atomic_store_explicit(&call_sites[hash >> (64 - CALL_SITE_BITS)], hash, memory_order_relaxed);
}

void call_sites_forget(void)
{
    call_site_salt = hash_mix(call_site_salt, 1);
}
