/* Makes dladdr answer for a patched function as it would have without the patch. */
#include "cuda/thunks.h"
#include "rt/next_symbol.h"

static const void *without_thunk(const void *address)
{
    const struct thunk *thunk = thunk_at_entry((uintptr_t)address);
    return thunk && thunk->target ? (const void *)thunk->target : address;
}

/* The loader cannot name the function: its symbol now points at the thunk. */
static const struct thunk *restore_name(const void *address, Dl_info *info)
{
    const struct thunk *thunk = thunk_at_entry((uintptr_t)address);
    bool asked_by_entry = thunk != NULL;
    if (!thunk && !info->dli_sname)
        thunk = thunk_covering((uintptr_t)address);
    if (!thunk || !thunk->symbol)
        return NULL;
    info->dli_sname = watched_name(thunk->function);
    info->dli_saddr = (void *)(asked_by_entry ? (uintptr_t)address : thunk->target);
    return thunk;
}

EXPORTED int dladdr(const void *address, Dl_info *info)
{
    int found = real_dl()->dladdr(without_thunk(address), info);
    if (found)
        restore_name(address, info);
    return found;
}

EXPORTED int dladdr1(const void *address, Dl_info *info, void **extra_info, int flags)
{
    int found = real_dl()->dladdr1(without_thunk(address), info, extra_info, flags);
    const struct thunk *thunk = found ? restore_name(address, info) : NULL;
    if (thunk && flags == RTLD_DL_SYMENT)
        *extra_info = (void *)thunk->symbol;
    return found;
}
