#include "rt/lock.h"

#include <stdatomic.h>
#include <time.h>

#include "rt/nolibc.h"

static _Atomic(const void *) owner;
static _Thread_local char this_thread;

static bool acquire_by(int64_t deadline)
{
    const void *holder = NULL;
    while (!atomic_compare_exchange_strong(&owner, &holder, &this_thread)) {
        if (holder == &this_thread || microseconds_now() > deadline)
            return false;
        holder = NULL;
        /* A sleep, since yielding would starve a holder of lower real-time priority. */
        SYS(nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
    }
    return true;
}

bool lock_acquire(void)
{
    return acquire_by(INT64_MAX);
}

bool lock_acquire_or_give_up(void)
{
    return acquire_by(microseconds_now() + 200000);
}

void lock_forget_other_threads(void)
{
    if (owner != &this_thread)
        owner = NULL;
}

void lock_release(void)
{
    owner = NULL;
}
