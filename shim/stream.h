/* This process's event file. Safe in any thread and in signal handlers; never fails visibly. */
#ifndef CUDAWHY_SHIM_STREAM_H
#define CUDAWHY_SHIM_STREAM_H

#include <sys/uio.h>

#include "bare.h"

enum { EVENT_MAX_TEXTS = 24 };

/* Built on the caller's stack. Texts are not copied: they must last until event_write. */
struct event {
    struct iovec pieces[2 * EVENT_MAX_TEXTS + 1];
    size_t piece_count;
    size_t scratch_sent;
    struct buffer scratch;
    char scratch_bytes[448];
};

/* Creates a new file for this process; false if there is nowhere to record. */
bool stream_open(const char *host, long pid, int64_t started);

void event_begin(struct event *event, const char *type);
void event_number(struct event *event, const char *key, int64_t number);
/* These two skip a NULL text. */
void event_text(struct event *event, const char *key, const char *text);
void event_item(struct event *event, const char *key, const char *text);
/* Adds the variables that may be recorded, and no others. */
void event_environment(struct event *event, char **environment);
void event_write(struct event *event);

/* Notes something that should have been recorded and was not. */
void stream_count_loss(void);

#endif
