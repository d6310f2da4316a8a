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

/* The runtime that is built into cuDNN and cuBLAS reaches the driver in no other way. */
static void watch_looked_up(const char *name, uintptr_t *pointer)
{
    const struct watched *function = name && pointer ? watched_find(name) : NULL;
    if (!function || function->api != API_DRIVER || !*pointer || thunk_at_entry(*pointer))
        return;
    /* An export's own thunk comes first, so that the pointer equals what dlsym gives. */
    const struct thunk *thunk = thunk_of_any_revision(*pointer, function);
    if (!thunk && lock_acquire()) {
        thunk = thunk_of_any_revision(*pointer, function);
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

/* Allocators get over a lack of memory, so the success that follows one is recorded too. Each such
 * episode has events of its own, and past the last the failures stand as not got over. */
enum { OUT_OF_MEMORY = 2, MOST_EPISODES = 64 };
static atomic_uint episodes;

static unsigned episode_of(struct thunk *thunk, int status)
{
    enum api api = thunk->function->api;
    unsigned episode = episodes;
    if (thunk->function->role != ROLE_STATUS || (api != API_RUNTIME && api != API_DRIVER) ||
        (status && status != OUT_OF_MEMORY))
        return 0;
    if (!status)
        episodes++;
    else if (episode < MOST_EPISODES && !thunk->reports_success)
        thunk->reports_success = 1;
    return episode;
}

/* Called from the assembly. It calls nothing in libc, so errno and dlerror are left alone. */
static void after_watched_call(struct thunk *thunk, long result, void *argument0, void *argument1,
                               int argument2, uintptr_t return_address)
{
    enum role role = thunk->function->role;
    int status = role == ROLE_VALUE || role == ROLE_MESSAGE ? 0 : (int)result;
    if (status == 0 && role == ROLE_LOOKUP) {
        watch_looked_up(argument0, argument1);
        return;
    }
    if (!process_is_recording() ||
        (status == 0 && answers_record(role, argument0, argument1, argument2)))
        return;
    if (status == 0 && !(thunk->reports_success && atomic_exchange(&thunk->reports_success, 0)))
        return;

    int64_t library = object_id_at(thunk->target);
    int64_t caller = object_id_at(return_address);
    uint64_t hash = hash_mix(hash_mix((uintptr_t)thunk->function, library), caller);
    unsigned episode = episode_of(thunk, status);
    struct occurrence occurrence =
        tally_count(TALLY_CALL, hash_mix(hash, (uint64_t)episode << 32 | (uint32_t)status));
    if (status && thunk->function->api == API_CUDNN)
        answers_note_failure(occurrence.key);
    if (!occurrence.write)
        return;

    variables_catch_up();
    int stack = status && !episode ? stack_copy() : 0;
    python_record_place();
    struct event event;
    event_begin(&event, "call");
    event_number(&event, "key", occurrence.key);
    event_text(&event, "function", watched_name(thunk->function));
    event_number(&event, "library", library);
    /* A watched function that ends by jumping to another leaves our thunk as the caller. */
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
