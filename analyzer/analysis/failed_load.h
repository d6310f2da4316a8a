/* A library that a caller asked for, under one name or several, and never got. */
#ifndef CUDAWHY_ANALYSIS_FAILED_LOAD_H
#define CUDAWHY_ANALYSIS_FAILED_LOAD_H

#include "model/model.h"

enum failed_load_kind {
    FAILED_NOT_FOUND, /* the search found no file */
    FAILED_UNUSABLE,  /* it stopped at a file that is not a loadable library */
    FAILED_REFUSED,   /* the load failed, though a replay of the search succeeds or is impossible */
};

/* Whether the failure hurt the program. Healthy programs try many libraries that are absent. */
enum impact { IMPACT_NONE, IMPACT_POSSIBLE, IMPACT_CERTAIN };

/* What a file needs and a library that was found does not have: a symbol, a symbol version, or a
 * minimum version. */
struct unmet_import {
    const struct requester *dependent; /* NULL if no import is known to be unmet */
    const struct file *library;        /* NULL if it is not known which should have had it */
    const char *symbol, *version;
    const struct symbol *record;
    const char *min_version, *loaded_version;
    const char *requirer, *requirement; /* the package that sets min_version, and in what words */
};

struct failed_load {
    size_t index;                     /* in the process's list of failed loads */
    LIST(const struct load) attempts; /* in order */
    const struct load *load;          /* the most informative of them */
    enum failed_load_kind kind;
    const char *wanted; /* the name that failed: the load's, or one of its dependencies' */
    const struct requester *requester; /* of that name; NULL if unknown */
    const struct file *file;           /* that was found and could not be used */
    struct replay replay;
    struct unmet_import unmet;
    bool is_inherited; /* it failed in the parent, before the fork */

    /* Set by classify_impact. */
    enum impact impact;
    bool ended_the_process;     /* it died in the load, or a library aborted at once */
    const struct call *symptom; /* the call that failed because of it; may be NULL */
};

const struct load *last_attempt(const struct failed_load *failed);

/* When the program noticed: at the symptom, or else at the last attempt. */
struct event_time time_of_failed_load(const struct failed_load *failed);

/* How the same load would fail at another name. It is in no process's list. */
const struct failed_load *failed_load_for_name(const struct failed_load *failed, const char *name,
                                               const struct requester *requester);

#endif
