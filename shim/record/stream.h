/* This process's event file. Safe in any thread and in signal handlers; never fails visibly. */
#ifndef CUDAWHY_SHIM_RECORD_STREAM_H
#define CUDAWHY_SHIM_RECORD_STREAM_H

#include <sys/uio.h>

#include "rt/nolibc.h"

enum { EVENT_MAX_TEXTS = 24 };

/* Built on the caller's stack. Texts are not copied: they must last until event_write. */
struct event {
    struct iovec pieces[2 * EVENT_MAX_TEXTS + 1];
    size_t piece_count;
    size_t scratch_sent;
    struct buffer scratch;
    char scratch_bytes[448];
};

/* False if there is nowhere to record. `lent` is as for folder_prepare. */
bool stream_choose_folder(const char *lent);
/* The length is 0 if there is none. */
size_t stream_folder_length(void);
void stream_add_folder(struct buffer *buffer);

/* Names a new file for this process, which the next stream_flush creates. */
void stream_begin(const char *host, long pid, int64_t started);
const char *stream_path(void);

void event_begin(struct event *event, const char *type);
void event_number(struct event *event, const char *key, int64_t number);
void event_number_if_set(struct event *event, const char *key, int64_t number);
/* These two skip a NULL text. */
void event_text(struct event *event, const char *key, const char *text);
void event_item(struct event *event, const char *key, const char *text);
/* Adds the variables that may be recorded, and no others. */
void event_environment(struct event *event, char *const *environment);
void event_write(struct event *event);

/* For an event that only matters as the last: a repeat is left out, and a failure is no loss. */
void event_write_marker(struct event *event);

/* For a run of events, which then cost one write. Only one thread may be at it: the lock's holder,
 * or the one that starts the process. Flush before any of the program's code can run. */
void event_queue(struct event *event);
bool stream_flush(void);

/* Marks the file as lacking events. This needs no descriptor and no room on the disk. */
void stream_mark_incomplete(const char *file);

/* Notes something that should have been recorded and was not. */
void stream_count_loss(void);

#endif
