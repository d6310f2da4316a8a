#include "rt/environ_guard.h"

#include <stdatomic.h>
#include <time.h>

#include "rt/nolibc.h"

static atomic_int readers, writers;

bool environ_try_begin_read(void)
{
    readers++;
    if (!writers)
        return true;
    readers--;
    return false;
}

void environ_end_read(void)
{
    readers--;
}

void environ_guard_reset(void)
{
    readers = writers = 0;
}

void environ_begin_write(void)
{
    enum { MAX_SLEEPS = 2000, SLEEP_NANOSECONDS = 50000 };
    writers++;
    for (int sleeps = 0; readers > 0 && sleeps < MAX_SLEEPS; sleeps++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
}

void environ_end_write(void)
{
    writers--;
}
