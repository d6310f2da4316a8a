#include "rt/environ_guard.h"

#include <stdatomic.h>
#include <time.h>

#include "rt/nolibc.h"

static atomic_int readers, writers;

bool variables_hold_still(void)
{
    readers++;
    if (!writers)
        return true;
    readers--;
    return false;
}

void variables_release(void)
{
    readers--;
}

void environ_guard_reset(void)
{
    readers = writers = 0;
}

void begin_growing(void)
{
    enum { MOST_PAUSES = 2000, PAUSE_NANOSECONDS = 50000 };
    writers++;
    for (int pauses = 0; readers > 0 && pauses < MOST_PAUSES; pauses++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
}

void end_growing(void)
{
    writers--;
}
