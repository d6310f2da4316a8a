#include "rt/lock.h"

#include <stdatomic.h>
#include <time.h>

#include "rt/nolibc.h"

/* The address of the holder's `this_thread`, or NULL if the lock is free. */
static _Atomic(const void *) owner;
static _Thread_local char this_thread;

enum { LOCK_TIMEOUT_MICROSECONDS = 200000 };

static bool acquire_before(int64_t deadline)
{
    const void *holder = NULL;
    while (!atomic_compare_exchange_strong(&owner, &holder, &this_thread)) {
        if (holder == &this_thread || microseconds_now() > deadline)
            return false;
        holder = NULL;
        /* Sleep, because sched_yield would starve a holder of lower real-time priority. */
        SYS(nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
    }
    return true;
}

bool lock_acquire(void)
{
    return acquire_before(INT64_MAX);
}

bool lock_acquire_with_timeout(void)
{
    return acquire_before(microseconds_now() + LOCK_TIMEOUT_MICROSECONDS);
}

void lock_reset_after_fork(void)
{
    if (owner != &this_thread)
        owner = NULL;
}

void lock_release(void)
{
    owner = NULL;
}
