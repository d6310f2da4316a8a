/* Reads the end of what a process printed, which the shim keeps beside its event file. */
#ifndef CUDAWHY_EVENTS_OUTPUT_TAIL_H
#define CUDAWHY_EVENTS_OUTPUT_TAIL_H

#include "events/streams.h"

enum output_channel {
    CHANNEL_STDERR,
    CHANNEL_STDOUT,    /* kept only for programs that report their failures there */
    CHANNEL_EXCEPTION, /* the latest exception that the Python package passed on, as a traceback */
};

struct output_tail {
    struct bytes bytes; /* oldest first; any bytes, NUL included. Empty if nothing was kept */
    bool is_cut;        /* earlier output was overwritten, so the first line may be partial */
    /* If it is cut, the first output, whose last line may be partial. If the latest output could
     * not be recorded, this has what there is, and `bytes` is empty. */
    struct bytes beginning;
};

struct output_tail output_tail_of(const struct stream *stream, enum output_channel channel);

#endif
