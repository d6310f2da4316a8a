/* Getting traces from where the user points, and putting them where the user asks. */
#ifndef CUDAWHY_STORE_TRACES_H
#define CUDAWHY_STORE_TRACES_H

#include "collect/collect.h"
#include "model/model.h"
#include "store/trace_text.h"

struct trace_text collect_to_memory(struct streams streams, struct trace_source source);
/* Uses up the text. */
const struct model *model_from_memory(struct trace_text text);

/* The events of a directory, of which there must be some. Returns NULL, or what is wrong. */
const char *read_events(const char *dir, struct streams *streams);

struct opened {
    const struct model *model;
    const char *error;      /* why there is no model */
    const char *trace_path; /* NULL unless it came from a trace file */
};

/* `path` is a trace, a directory of raw events, "-" for standard input, or NULL for the latest. */
struct opened try_trace(const char *path);
/* The same, with a complaint if it fails. */
struct opened open_trace(const char *path);

/* A place to write a trace, claimed before there is one so that a bad path shows early. */
struct destination {
    const char *path;
    int descriptor; /* of a pipe or device; -1 for a file, which is replaced only once whole */
};

/* Both return NULL, or why the path cannot be written. */
const char *destination_open(struct destination *destination, const char *path);
const char *destination_write(const struct destination *destination, struct trace_text text);

#endif
