/* Turns a process and its loads into the inputs of the loader's replay. */
#ifndef CUDAWHY_MODEL_LOADS_H
#define CUDAWHY_MODEL_LOADS_H

#include "model/model.h"

struct search search_of(const struct model *model, const struct process *process);

/* The library whose RPATH and RUNPATH applied to the load. NULL, which stands for the program, if
 * the caller is unknown. */
const struct requester *requester_of(const struct load *load);

/* A key that is equal for all the names that one caller tries for one library. */
const char *request_key(const struct load *load);

/* The libraries that were mapped before the event with this order: the state that a replay starts
 * from. */
struct loaded loaded_before(const struct process *process, int64_t order);

/* Computes loaded_before incrementally, for orders that never decrease. Start with a zeroed cursor
 * and a zeroed `loaded`. */
struct loading_cursor {
    size_t objects, aliases, loads;
    int64_t next_unmap;
};
void loaded_advance(struct loaded *loaded, struct loading_cursor *cursor,
                    const struct process *process, int64_t order);

#endif
