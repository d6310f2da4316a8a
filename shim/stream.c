#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "events.h"
#include "folder.h"

static char path[PATH_MAX];
static size_t folder_length;
static atomic_long lost;

/* The file is opened for each event: the program could see, close or reuse a kept descriptor. */
static long open_file(int flags)
{
    return SYS(openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
}

bool stream_open(const char *host, long pid, int64_t started)
{
    struct buffer name = BUFFER_OVER(path);
    if (!folder_length && !folder_prepare(&name))
        return false;
    if (!folder_length)
        folder_length = name.length;
    name.length = folder_length;
    buffer_add_byte(&name, '/');
    for (const char *byte = host; *byte; byte++)
        buffer_add_byte(&name, (char)(*byte == '/' ? '_' : *byte));
    buffer_add_byte(&name, '-');
    buffer_add_number(&name, pid);
    buffer_add_byte(&name, '-');
    buffer_add_number(&name, started);
    buffer_add(&name, EVENTS_SUFFIX);
    lost = 0;
    long file = name.overflowed ? -ENAMETOOLONG : open_file(O_CREAT | O_EXCL);
    if (file < 0)
        return false;
    /* Under a umask that forbids writing, the file could not be opened again. */
    SYS(fchmod, file, 0600);
    SYS(close, file);
    return true;
}

void stream_count_loss(void)
{
    lost++;
}

/* Writing at or past `ulimit -f` raises SIGXFSZ, which must not reach the program. */
static long write_under_limit(long file, const struct event *event, size_t size, rlim_t limit)
{
    long end = SYS(lseek, file, 0, SEEK_END);
    if (end < 0 || (rlim_t)end + size > limit)
        return -EFBIG;
    /* Another thread can still fill the file first. */
    uint64_t signal_bit = 1UL << (SIGXFSZ - 1);
    uint64_t mask = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, &signal_bit, &mask, sizeof mask);
    long written = SYS(writev, file, event->pieces, event->piece_count);
    if (written == -EFBIG)
        SYS(rt_sigtimedwait, &signal_bit, NULL, &(struct timespec){0}, sizeof mask);
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return written;
}

static bool append(const struct event *event)
{
    size_t size = 0;
    for (size_t i = 0; i < event->piece_count; i++)
        size += event->pieces[i].iov_len;
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    long file = open_file(0);
    if (file < 0)
        return false;
    long written = limit.rlim_cur == RLIM_INFINITY
                       ? SYS(writev, file, event->pieces, event->piece_count)
                       : write_under_limit(file, event, size, limit.rlim_cur);
    /* A file that stopped growing cannot say so in words; its mode says it instead. */
    if (written != (long)size)
        SYS(fchmod, file, EVENTS_MODE_AFTER_LOSS);
    SYS(close, file);
    return written == (long)size;
}

static void add_piece(struct event *event, const char *bytes, size_t size)
{
    event->pieces[event->piece_count++] = (struct iovec){(void *)bytes, size};
}

static void add_scratch_piece(struct event *event)
{
    add_piece(event, event->scratch_bytes + event->scratch_sent,
              event->scratch.length - event->scratch_sent);
    event->scratch_sent = event->scratch.length;
}

static void begin_field(struct event *event, const char *key, char kind)
{
    buffer_add_byte(&event->scratch, '\0');
    buffer_add(&event->scratch, key);
    buffer_add_byte(&event->scratch, kind);
}

static void add_text(struct event *event, const char *key, char kind, const char *text)
{
    if (!text || event->piece_count + 3 > COUNT_OF(event->pieces))
        return;
    begin_field(event, key, kind);
    add_scratch_piece(event);
    add_piece(event, text, text_length(text));
}

void event_begin(struct event *event, const char *type)
{
    event->piece_count = 0;
    event->scratch_sent = 0;
    event->scratch = BUFFER_OVER(event->scratch_bytes);
    begin_field(event, "", RECORD_START);
    buffer_add(&event->scratch, type);
    event_number(event, "time", microseconds_now());
    event_number(event, "thread", SYS(gettid));
}

void event_number(struct event *event, const char *key, int64_t number)
{
    begin_field(event, key, FIELD_NUMBER);
    buffer_add_number(&event->scratch, number);
}

void event_text(struct event *event, const char *key, const char *text)
{
    add_text(event, key, FIELD_TEXT, text);
}

void event_item(struct event *event, const char *key, const char *text)
{
    add_text(event, key, FIELD_ITEM, text);
}

void event_environment(struct event *event, char **environment)
{
    static const char *const variables[] = {RECORDED_VARIABLES};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        char **entry = environment_entry(environment, variables[i]);
        event_item(event, "env", entry ? *entry : NULL);
    }
}

void event_write(struct event *event)
{
    long lost_before = atomic_exchange(&lost, 0);
    if (lost_before)
        event_number(event, "lost", lost_before);
    begin_field(event, "", RECORD_END);
    add_scratch_piece(event);
    if (event->scratch.overflowed || !append(event))
        lost += lost_before + 1;
}
