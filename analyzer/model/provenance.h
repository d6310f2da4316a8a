/* Explains why a library was loaded from one file rather than another. */
#ifndef CUDAWHY_MODEL_PROVENANCE_H
#define CUDAWHY_MODEL_PROVENANCE_H

#include "model/model.h"

struct provenance {
    const char *name;                  /* that was requested; NULL if nothing is known */
    const struct requester *requester; /* NULL for the program or a preload */
    bool is_preload;
    struct found won;            /* the loaded file, and the search entry that led to it */
    LIST(struct found) lost;     /* the other files of that name on the search path */
    bool replay_differs;         /* the replay finds another file, or none */
    const struct file *replayed; /* the file that the replay finds */
};

struct provenance provenance_of(const struct model *model, const struct process *process,
                                const struct object *object);
/* How the file was found, as in "RUNPATH of libcudnn.so.9"; NULL if unknown. */
const char *describe_winning(const struct provenance *provenance);
/* One item of `lost`, as in "/usr/lib/libcudnn.so.9 (ld.so.cache)". */
const char *describe_loser(const struct found *loser);

#endif
