#include "exec/exit_hooks.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "dl/dl_hooks.h"
#include "python/location.h"
#include "record/event_counter.h"
#include "record/object_table.h"
#include "record/process_state.h"
#include "record/stacks.h"
#include "record/stream.h"
#include "rt/next_symbol.h"

static void record_exit(int status, void *unused)
{
    (void)unused;
    if (!process_owns_event_file())
        return;
    struct event event;
    event_counter_flush();
    event_begin(&event, "exit");
    event_number(&event, "status", status & 0xff);
    event_number_if_set(&event, "forks", process_fork_count());
    event_write(&event);
}

void exit_hooks_init(void)
{
    glibc_functions()->on_exit(record_exit, NULL);
}

/* This cannot wait for record_exit, which runs after an older libdl's destructor has freed the
 * error. */
__attribute__((destructor)) static void finalise(void)
{
    if (process_owns_event_file())
        dl_hooks_flush_at_exit();
}

/* Does not read dlerror, which is unsafe in the signal handlers that often call _exit. */
void *before_exit(int status)
{
    record_exit(status, NULL);
    return NEXT(_exit);
}

/* Not inlined, so that a small signal stack never holds two events at once. */
__attribute__((noinline)) static void write_abort(int64_t caller, int stack)
{
    python_record_location();
    struct event event;
    event_begin(&event, "abort");
    event_number(&event, "caller", caller);
    event_number_if_set(&event, "stack", stack);
    event_write(&event);
}

static void record_abort(uintptr_t return_address)
{
    if (!process_owns_event_file())
        return;
    /* abort does not return, so the address after its call may lie outside the caller. */
    int64_t caller = object_id_at(return_address - 1);
    dl_hooks_flush_at_abort(caller);
    event_counter_flush();
    write_abort(caller, stack_copy_at_abort());
}

void *before_abort(long unused0, long unused1, long unused2, uintptr_t return_address)
{
    (void)unused0, (void)unused1, (void)unused2;
    record_abort(return_address);
    return NEXT(abort);
}

/* A failed assert needs its own hook, since glibc's internal call of abort bypasses ours. */
void *before_assert_fail(long unused0, long unused1, long unused2, uintptr_t return_address)
{
    (void)unused0, (void)unused1, (void)unused2;
    record_abort(return_address);
    return next_symbol("__assert_fail");
}
