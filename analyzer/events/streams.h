/* The shim's raw event files, one for each program image of each process. */
#ifndef CUDAWHY_EVENTS_STREAMS_H
#define CUDAWHY_EVENTS_STREAMS_H

#include "events/raw_events.h"

struct stream {
    const char *path;
    struct bytes raw;
    const struct event *start;
    const struct stream *origin; /* that holds the program and environment: itself, unless forked */
    const struct stream *root;   /* of its process tree */
    const struct stream *relative; /* that forked, started or became it */
    /* These three are for an attach, whose directory belongs to a job that is still using it. */
    bool is_borrowed, is_elsewhere;
    struct live *live; /* NULL if the process has ended */
    int64_t forks_without_a_file;
    bool events_lost;
};

struct streams {
    struct list all;   /* in order of their start */
    size_t unreadable; /* files without a whole first event */
    size_t not_begun;  /* empty ones, of which nothing was lost */
};

/* Returns NULL, or why the directory cannot be used. */
const char *streams_read(const char *dir, struct streams *streams);

/* A stream with no file and no relatives; NULL unless the events begin with a start. */
struct stream *stream_from(struct bytes raw);
int compare_starts(const void *a, const void *b);

/* Whether a process has forked a child that has not recorded its start, or not yet. */
bool streams_lack_a_child(struct streams streams);

/* Whether the process ran as this user and saw the file system that we see. */
bool stream_is_from_here(const struct stream *stream);
bool stream_is_running(const struct stream *stream);

#include "events/latest_tree.h"

#endif
