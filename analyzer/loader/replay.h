/* Whole loads, dependencies included, replayed as glibc makes them. */
#ifndef CUDAWHY_LOADER_REPLAY_H
#define CUDAWHY_LOADER_REPLAY_H

#include "loader/search.h"

/* The libraries in a process, as a replay builds them up. */
struct loaded {
    struct list requesters;
    struct table by_name; /* each answers to its soname and to the names it was asked for by */
};

void loaded_add(struct loaded *loaded, const struct requester *requester, const char *name);
/* Lets a library that is loaded already answer to one more name. */
void loaded_alias(struct loaded *loaded, const struct requester *requester, const char *name);
/* NULL if no loaded library answers to the name. */
const struct file *loaded_file(const struct loaded *loaded, const char *name);

/* A library that was found for a dependent, and lacks something that it imports. */
struct link_mismatch {
    const struct requester *dependent;
    const struct file *library;
    const struct missing_symbol *gap;
};

struct replay {
    const struct requester *library; /* NULL on failure */
    const char *failed_name;         /* the name asked for, or a dependency's */
    const struct requester *failed_requester;
    const struct file *unusable; /* what the failed search stopped at, if anything */
    struct list mapped;          /* requesters that it added, or had mapped by the time it failed */
    struct list link_mismatches; /* these fail no replay, since a symbol may never be bound */
};

/* Replays one dlopen. Only success changes `loaded`. */
struct replay replay_load(const struct search *search, struct loaded *loaded,
                          const struct requester *requester, const char *name);

/* The same, changing nothing. */
struct replay replay_trial(const struct search *search, const struct loaded *loaded,
                           const struct requester *requester, const char *name);

/* The same for the start of a program, with its preloads. */
struct replay replay_start(const struct search *search, struct loaded *loaded, const char *program);

#endif
