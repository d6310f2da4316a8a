/* The hooks on dladdr and dladdr1. They give the same answer for a patched function as they would
 * have given without the patch. */
#include "cuda/thunks.h"
#include "rt/next_symbol.h"

static const void *thunk_target_or_self(const void *address)
{
    const struct thunk *thunk = thunk_at_entry((uintptr_t)address);
    return thunk && thunk->target ? (const void *)thunk->target : address;
}

/* Fills in the function's name, which the loader cannot find now that its symbol points at the
 * thunk. */
static const struct thunk *restore_name(const void *address, Dl_info *info)
{
    const struct thunk *thunk = thunk_at_entry((uintptr_t)address);
    bool is_thunk_entry = thunk != NULL;
    if (!thunk && !info->dli_sname)
        thunk = thunk_containing((uintptr_t)address);
    if (!thunk || !thunk->symbol)
        return NULL;
    info->dli_sname = watched_name(thunk->function);
    info->dli_saddr = (void *)(is_thunk_entry ? (uintptr_t)address : thunk->target);
    return thunk;
}

EXPORTED int dladdr(const void *address, Dl_info *info)
{
    int found = next_dl_functions()->dladdr(thunk_target_or_self(address), info);
    if (found)
        restore_name(address, info);
    return found;
}

EXPORTED int dladdr1(const void *address, Dl_info *info, void **extra_info, int flags)
{
    int found =
        next_dl_functions()->dladdr1(thunk_target_or_self(address), info, extra_info, flags);
    const struct thunk *thunk = found ? restore_name(address, info) : NULL;
    if (thunk && flags == RTLD_DL_SYMENT)
        *extra_info = (void *)thunk->symbol;
    return found;
}
