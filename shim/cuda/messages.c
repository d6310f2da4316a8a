#include "cuda/messages.h"

#include <stdatomic.h>

#include "cuda/last_failure.h"
#include "cuda/log_lines.h"
#include "cuda/returned_text.h"
#include "output/opt_out.h"
#include "record/event_counter.h"
#include "record/stream.h"

enum { LOG_MAX_LEN = 1536, MAX_LOGS_REPLACED = 64 };

static bool is_first_message(unsigned failure)
{
    return event_counter_is_new(hash_mix(text_hash("message"), failure));
}

/* Not inlined, so that cuDNN's messages do not need the stack space of a log. */
__attribute__((noinline)) static void write_message(unsigned failure, const char *text)
{
    struct event event;
    event_begin(&event, "message");
    event_number(&event, "attempt", failure);
    event_text(&event, "text", text);
    event_write(&event);
}

/* Every failed compile is a repeat of the same failure, and the one that ends a job is the last. So
 * a later log replaces an earlier one, up to a limit. Past that, the earlier one is withdrawn. */
__attribute__((noinline)) static void record_log(const struct watched *function, unsigned failure,
                                                 const char *log, size_t length)
{
    static _Atomic uint64_t last_written;
    static atomic_uint replaced;
    char bytes[LOG_MAX_LEN];
    struct buffer kept = BUFFER_OVER(bytes);
    if (function->role == ROLE_ERROR_TEXT)
        log_lines_add_all(&kept, log, length);
    else
        log_lines_add_errors(&kept, log, length);
    if (!kept.length || opt_out_applies())
        return;
    /* The next log may belong to a call that succeeded. */
    last_failure_forget(function->api);
    uint64_t hash = hash_mix(text_hash(bytes), failure);
    bool is_same = atomic_exchange(&last_written, hash) == hash;
    if (is_first_message(failure) || (!is_same && replaced++ < MAX_LOGS_REPLACED))
        write_message(failure, bytes);
    else if (!is_same && event_counter_is_new(hash_mix(text_hash("no message"), failure)))
        write_message(failure, NULL);
}

/* The size that the program was last told for a log, which counts a NUL. */
static _Thread_local struct {
    const void *handle;
    size_t size;
} announced;

/* 0 if the program did not ask for the size, without which the log's end cannot be found. */
static size_t take_announced_length(const void *handle)
{
    size_t size = announced.handle == handle ? announced.size : 0;
    announced.size = 0;
    return size ? size - 1 : 0;
}

void messages_record(const struct watched *function, long result, void *argument0, void *argument1)
{
    unsigned failure = last_failure_key(function->api);
    if (!failure)
        return;
    enum role role = function->role;
    const char *text = role == ROLE_ERROR_TEXT ? (const char *)result : argument1;
    if (role == ROLE_MESSAGE) {
        if (is_terminated_text(argument0, (uintptr_t)argument1) && is_first_message(failure))
            write_message(failure, argument0);
    } else if (role == ROLE_LOG_SIZE) {
        announced.handle = argument0;
        announced.size = argument1 ? *(const size_t *)argument1 : 0;
    } else if (text) {
        record_log(function, failure, text,
                   role == ROLE_SIZED_LOG ? take_announced_length(argument0) : text_length(text));
    }
}
