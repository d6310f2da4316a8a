/* Reads the records that include/events.h describes. */
#ifndef CUDAWHY_EVENTS_RAW_EVENTS_H
#define CUDAWHY_EVENTS_RAW_EVENTS_H

#include <stdio.h>

#include "base/text.h"
#include "trace/records.h"

/* Takes the next whole record off the front of bytes that a NUL follows. Empty at the end. */
struct bytes raw_next_record(struct bytes *rest);

/* The event's texts point into the record. */
struct event raw_to_event(struct bytes record);

/* A new reference. It keeps keys that this release does not know. */
json_t *raw_to_json(struct bytes record);

/* Writes a record, for events that the collector makes itself. A NULL text is left out. */
void raw_begin(FILE *out, const char *type);
void raw_number(FILE *out, const char *key, int64_t number);
void raw_text(FILE *out, const char *key, const char *text);
void raw_items(FILE *out, const char *key, struct list items);
void raw_end(FILE *out);

/* Collects what is written to `out` in the arena. It is NULL if there is no memory. */
struct raw_buffer {
    FILE *out;
    char *text;
    size_t size;
};

FILE *raw_buffer_open(struct raw_buffer *buffer);
struct bytes raw_buffer_close(struct raw_buffer *buffer);

#endif
