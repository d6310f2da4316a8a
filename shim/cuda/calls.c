#include "cuda/calls.h"

#include "cuda/device_info.h"
#include "cuda/thunks.h"
#include "python/location.h"
#include "record/env_changes.h"
#include "record/event_counter.h"
#include "record/object_table.h"
#include "record/process_state.h"
#include "record/stacks.h"
#include "record/stream.h"
#include "rt/lock.h"

/* Replaces the pointer that cuGetProcAddress returned with a thunk. The CUDA runtime that is linked
 * into cuDNN and cuBLAS calls the driver only through such pointers. */
static void wrap_looked_up_function(const char *name, uintptr_t *pointer)
{
    const struct watched *function = name && pointer ? watched_find(name) : NULL;
    if (!function || !api_traits[function->api].has_lookup || !*pointer || thunk_at_entry(*pointer))
        return;
    /* Reuse the exported symbol's thunk if there is one, so that the pointer equals dlsym's. */
    const struct thunk *thunk = thunk_find_any_version(*pointer, function);
    if (!thunk && lock_acquire()) {
        thunk = thunk_find_any_version(*pointer, function);
        if (!thunk)
            thunk = thunk_create(*pointer, function, NULL);
        lock_release();
    }
    if (thunk)
        *pointer = thunk_entry(thunk);
}

static void add_value(struct event *event, enum role role, long result, const int *argument0,
                      const int *argument1)
{
    if (role == ROLE_VALUE)
        event_number(event, "value", result);
    else if (role == ROLE_QUERY_ARG0 && argument0)
        event_number(event, "value", *argument0);
    else if (role == ROLE_QUERY_ARG1 && argument1)
        event_number(event, "value", *argument1);
    else if (role == ROLE_QUERY_MAJOR_MINOR && argument0 && argument1)
        event_number(event, "value", *argument0 * 1000L + *argument1 * 10L);
}

/* Allocators often recover from running out of memory, so the next success of the same function is
 * recorded too. The failures and that success form one episode, and each episode gets its own
 * events. After the last episode no more recoveries are recorded. */
enum { MAX_OOM_EPISODES = 64 };
static atomic_uint oom_episodes;

static unsigned track_oom_episode(struct thunk *thunk, int status, int out_of_memory)
{
    unsigned episode = oom_episodes;
    if (thunk->function->role != ROLE_STATUS || !out_of_memory ||
        (status && status != out_of_memory))
        return 0;
    if (!status)
        oom_episodes++;
    else if (episode < MAX_OOM_EPISODES && !thunk->reports_success)
        thunk->reports_success = 1;
    return episode;
}

/* The thunks' return handler. It calls nothing in libc, so errno and dlerror are unchanged. */
static void after_watched_call(struct thunk *thunk, long result, void *argument0, void *argument1,
                               int argument2, uintptr_t return_address)
{
    enum role role = thunk->function->role;
    int status = role == ROLE_VALUE || role == ROLE_MESSAGE ? 0 : (int)result;
    if (status == 0 && role == ROLE_LOOKUP) {
        wrap_looked_up_function(argument0, argument1);
        return;
    }
    if (!process_is_recording() ||
        (status == 0 && device_info_record(role, argument0, argument1, argument2)))
        return;
    if (status == 0 && !(thunk->reports_success && atomic_exchange(&thunk->reports_success, 0)))
        return;

    int64_t library = object_id_at(thunk->target);
    int64_t caller = object_id_at(return_address);
    uint64_t hash = hash_mix(hash_mix((uintptr_t)thunk->function, library), caller);
    const struct api_traits *traits = &api_traits[thunk->function->api];
    unsigned episode = track_oom_episode(thunk, status, traits->retried_status);
    struct occurrence occurrence =
        event_counter_add(COUNTER_CALL, hash_mix(hash, (uint64_t)episode << 32 | (uint32_t)status));
    if (status && traits->has_message)
        device_info_set_last_failure(occurrence.key);
    if (!occurrence.write)
        return;

    env_changes_flush();
    int stack = status && !episode ? stack_copy() : 0;
    python_record_location();
    struct event event;
    event_begin(&event, "call");
    event_number(&event, "key", occurrence.key);
    event_text(&event, "function", watched_name(thunk->function));
    event_number(&event, "library", library);
    /* If one watched function tail-calls another, the return address is in our trampoline. */
    if (caller == object_id_at(thunk_entry(thunk)))
        event_number(&event, "forwarded", 1);
    else
        event_number(&event, "caller", caller);
    event_number(&event, "status", status);
    if (status == 0)
        add_value(&event, role, result, argument0, argument1);
    event_number_if_set(&event, "stack", stack);
    event_write(&event);
}

void calls_init(void)
{
    thunks_set_return_handler(after_watched_call);
}
