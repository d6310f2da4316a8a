/* Replays a whole load, with its dependencies, as glibc would perform it. */
#ifndef CUDAWHY_LOADER_REPLAY_H
#define CUDAWHY_LOADER_REPLAY_H

#include "loader/search.h"

/* The libraries in a process, as a replay builds them up. */
struct loaded {
    LIST(struct requester) requesters;
    TABLE(struct requester)
    by_name; /* by soname, file identity, and each name it was requested by */
};

void loaded_add(struct loaded *loaded, const struct requester *requester, const char *name);
/* Registers one more name for a loaded library. */
void loaded_alias(struct loaded *loaded, const struct requester *requester, const char *name);
/* NULL if no loaded library has that name. */
const struct file *loaded_file(const struct loaded *loaded, const char *name);

/* A library that lacks a symbol or symbol version that its dependent imports. */
struct link_mismatch {
    const struct requester *dependent;
    const struct file *library;
    const struct missing_symbol *missing;
};

struct replay {
    const struct requester *library; /* NULL on failure */
    const char *failed_name;         /* the requested name, or that of a dependency */
    const struct requester *failed_requester;
    const struct file *unusable;   /* the unloadable file that ended the search, if any */
    LIST(struct requester) mapped; /* the libraries that it mapped, up to any failure */
    LIST(struct link_mismatch)
    link_mismatches; /* not failures, as a lazy symbol may never be bound */
};

/* Replays one dlopen. Only success changes `loaded`. */
struct replay replay_load(const struct search *search, struct loaded *loaded,
                          const struct requester *requester, const char *name);

/* Like replay_load, but never changes `loaded`. */
struct replay replay_trial(const struct search *search, const struct loaded *loaded,
                           const struct requester *requester, const char *name);

/* Replays the start-up of a program, with its preloads. */
struct replay replay_start(const struct search *search, struct loaded *loaded, const char *program);

#endif
