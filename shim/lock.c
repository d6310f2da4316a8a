#include "lock.h"

#include <stdatomic.h>
#include <time.h>

#include "bare.h"

static _Atomic(const void *) owner;
static _Thread_local char this_thread;

bool lock_acquire(void)
{
    const void *holder = NULL;
    while (!atomic_compare_exchange_strong(&owner, &holder, &this_thread)) {
        if (holder == &this_thread)
            return false;
        holder = NULL;
        /* A sleep, since yielding would starve a holder of lower real-time priority. */
        SYS(nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
    }
    return true;
}

void lock_release(void)
{
    owner = NULL;
}
