#include "record/env_changes.h"

#include <stdatomic.h>
#include <unistd.h>

#include "events.h"
#include "record/event_counter.h"
#include "record/process_state.h"
#include "record/stream.h"
#include "rt/environ_guard.h"
#include "rt/proc_files.h"

static const char *const followed[] = {"LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"};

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
    if (tally_count(TALLY_LOADER, hash_mix(text_hash(name), value ? text_hash(value) : 0)).write)
        write_change(name, value, only_if_unset);
    else
        has_unwritten_change = true;
}

void record_if_followed(const char *name, const char *value, bool only_if_unset)
{
    for (size_t i = 0; name && i < COUNT_OF(followed); i++)
        if (text_equal(name, followed[i]))
            record_change(name, value, only_if_unset);
}

void env_changes_record_entry(const char *entry)
{
    for (size_t i = 0; i < COUNT_OF(followed); i++) {
        const char *rest = text_after(entry, followed[i]);
        if (rest && (*rest == '=' || !*rest))
            record_change(followed[i], *rest ? rest + 1 : NULL, false);
    }
}

void variables_catch_up(void)
{
    if (!has_unwritten_change || !variables_hold_still())
        return;
    has_unwritten_change = false;
    for (size_t i = 0; i < COUNT_OF(followed); i++)
        write_change(followed[i], environment_value(followed[i]), false);
    variables_release();
}

/* setproctitle moves the variables away, and fills their first place with a title and padding. */
static bool is_overwritten(const struct buffer *file)
{
    size_t first = text_length(file->bytes);
    return file->length && (!text_contains(file->bytes, "=") ||
                            (first + 1 < file->length && !file->bytes[first + 1]));
}

char *const *variables_at_start(void)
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
            if (entry_value(entry, recorded[i]))
                entries[count++] = entry;
    entries[count] = NULL;
    return entries;
}

void variables_record_changes_since(char *const *first)
{
    for (size_t i = 0; i < COUNT_OF(followed); i++) {
        char **entry = environment_entry(first, followed[i]);
        const char *then = entry ? entry_value(*entry, followed[i]) : NULL;
        const char *now = environment_value(followed[i]);
        if (then && now ? !text_equal(then, now) : then != now)
            write_change(followed[i], now, false);
    }
}
