#include "record/process_state.h"

#include <stdatomic.h>

#include "rt/nolibc.h"

static atomic_bool recording;
static long own_pid;
static atomic_long forks;

void process_state_reset(void)
{
    own_pid = SYS(getpid);
    forks = 0;
}

long process_pid(void)
{
    return own_pid;
}

void process_set_recording(void)
{
    recording = true;
}

bool process_is_recording(void)
{
    return recording;
}

bool process_owns_event_file(void)
{
    return recording && SYS(getpid) == own_pid;
}

void process_count_fork(void)
{
    forks++;
}

long process_fork_count(void)
{
    return forks;
}
