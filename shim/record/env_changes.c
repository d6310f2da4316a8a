#include "record/env_changes.h"

#include <stdatomic.h>
#include <unistd.h>

#include "events.h"
#include "record/event_counter.h"
#include "record/process_state.h"
#include "record/stream.h"
#include "rt/environ_guard.h"
#include "rt/proc_files.h"

static const char *const tracked[] = {"LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"};

static atomic_bool has_unwritten_change;

static void write_change(const char *name, const char *value, bool only_if_unset)
{
    struct event event;
    event_begin(&event, "setenv");
    event_text(&event, "name", name);
    event_text(&event, "text", value);
    event_number_if_set(&event, "if_unset", only_if_unset);
    event_write(&event);
}

static void record_change(const char *name, const char *value, bool only_if_unset)
{
    if (!process_is_recording())
        return;
    if (event_counter_add(hash_mix(text_hash(name), value ? text_hash(value) : 0)).write)
        write_change(name, value, only_if_unset);
    else
        has_unwritten_change = true;
}

void env_changes_record(const char *name, const char *value, bool only_if_unset)
{
    for (size_t i = 0; name && i < COUNT_OF(tracked); i++)
        if (text_equal(name, tracked[i]))
            record_change(name, value, only_if_unset);
}

void env_changes_record_entry(const char *entry)
{
    for (size_t i = 0; i < COUNT_OF(tracked); i++) {
        const char *rest = text_skip_prefix(entry, tracked[i]);
        if (rest && (*rest == '=' || !*rest))
            record_change(tracked[i], *rest ? rest + 1 : NULL, false);
    }
}

void env_changes_flush(void)
{
    if (!has_unwritten_change || !environ_try_begin_read())
        return;
    has_unwritten_change = false;
    for (size_t i = 0; i < COUNT_OF(tracked); i++)
        write_change(tracked[i], env_get(tracked[i]), false);
    environ_end_read();
}

/* setproctitle moves the variables elsewhere, and overwrites their original memory with a title and
 * padding. */
static bool is_overwritten(const struct buffer *file)
{
    size_t initial_env = text_length(file->bytes);
    return file->length && (!text_contains(file->bytes, "=") ||
                            (initial_env + 1 < file->length && !file->bytes[initial_env + 1]));
}

char *const *env_at_exec(void)
{
    static const char *const recorded[] = {RECORDED_VARIABLES};
    static char *entries[COUNT_OF(recorded) + 1];
    struct buffer file = proc_file_read("/proc/self/environ");
    size_t count = 0;
    if (!file.bytes || is_overwritten(&file)) {
        proc_file_release(&file);
        return environ;
    }
    for (char *entry = file.bytes; entry < file.bytes + file.length;
         entry += text_length(entry) + 1)
        for (size_t i = 0; i < COUNT_OF(recorded) && count < COUNT_OF(recorded); i++)
            if (env_entry_value(entry, recorded[i]))
                entries[count++] = entry;
    entries[count] = NULL;
    return entries;
}

void env_changes_record_since(char *const *initial_env)
{
    for (size_t i = 0; i < COUNT_OF(tracked); i++) {
        char **entry = env_find_entry(initial_env, tracked[i]);
        const char *before = entry ? env_entry_value(*entry, tracked[i]) : NULL;
        const char *now = env_get(tracked[i]);
        if (before && now ? !text_equal(before, now) : before != now)
            write_change(tracked[i], now, false);
    }
}
