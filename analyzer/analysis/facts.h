/* What the rules share while they look at one process. */
#ifndef CUDAWHY_ANALYSIS_FACTS_H
#define CUDAWHY_ANALYSIS_FACTS_H

#include "findings/report.h"
#include "nvidia/libraries.h"

enum failed_load_kind {
    FAILED_NOT_FOUND, /* the search came to nothing */
    FAILED_UNUSABLE,  /* it stopped at a file that is no loadable library */
    FAILED_REFUSED,   /* the load failed, though a replay of the search succeeds or is impossible */
};

enum impact { IMPACT_NONE, IMPACT_POSSIBLE, IMPACT_CERTAIN };

/* A library that gives up over a failed load or call does so at once. */
enum { IMMEDIATE_FAILURE_MICROSECONDS = 2 * 1000 * 1000 };

/* Patch releases add nothing that a framework checks for. */
enum { MIN_VERSION_PARTS = 2 };

/* What a library that was found does not have: a symbol, a symbol version, or a high enough
 * release. */
struct unmet_import {
    const struct requester *dependent; /* NULL if nothing is known to be lacking */
    const struct file *library;        /* NULL if it is not known which should have had it */
    const char *symbol, *version;
    const struct symbol *record;
    const char *min_version, *loaded_version;
    const char *requirer, *requirement;
};

/* A library that a caller asked for, under one name or several, and never got. */
struct failed_load {
    struct list attempts;    /* loads, in order */
    const struct load *load; /* the one that tells the most */
    enum failed_load_kind kind;
    const char *wanted; /* the name that failed: the load's, or one of its dependencies' */
    const struct requester *requester; /* of that name; NULL if unknown */
    const struct file *file;           /* that was found and could not be used */
    struct replay replay;
    struct unmet_import unmet;
    bool is_inherited;
    enum impact impact;
    bool is_blamed_by_timing;   /* and by nothing that has to do with CUDA */
    const struct call *symptom; /* the failed call that followed from it */
    bool is_explained;
};

struct facts {
    const struct model *model;
    const struct process *process;
    struct search search;
    struct list failed_loads;
    struct list explained_calls;
    struct list findings;
    bool replay_differs;
};

/* The rules, in the order that they run. Each passes over what an earlier one explained. */
void find_failed_loads(struct facts *facts);
void diagnose_driver(struct facts *facts);
void classify_impact(struct facts *facts);
void diagnose_interposers(struct facts *facts);
void diagnose_soname_mismatches(struct facts *facts);
void diagnose_broken_libraries(struct facts *facts);
void diagnose_sublibraries(struct facts *facts);
void diagnose_symbols(struct facts *facts);
void diagnose_missing_libraries(struct facts *facts);
void diagnose_requirements(struct facts *facts);
void diagnose_gpu_work(struct facts *facts);
void find_deeper_causes(struct facts *facts);
void diagnose_conflicts(struct facts *facts);
void diagnose_cpu_builds(struct facts *facts);
void diagnose_snapshot(struct facts *facts);
void diagnose_leftovers(struct facts *facts);
void diagnose_replay(struct facts *facts);

/* Each rewrites the finding, and returns true, if that is why its suspect was the file loaded. */
bool blame_an_interposer(const struct facts *facts, struct finding *finding);
bool blame_a_conflict(const struct facts *facts, struct finding *finding);

/* A sentence, or NULL if the replay of this load came out as the load did. */
const char *replay_mismatch_of(const struct load *load, struct replay replay);

/* A later release of the same library that the Python environment has; else NULL. */
const struct file *newer_copy_in_environment(const struct facts *facts, const struct file *loaded);

/* Adds to report->blind_spots. Returns whether they are too large for a verdict of clean. */
bool find_blind_spots(struct report *report);

struct finding *add_finding(struct facts *facts, const char *code, enum severity severity,
                            struct event_time when, const char *summary);
/* Skips a NULL text. */
void add_evidence(struct finding *finding, const char *label, const char *text);
void add_call_evidence(struct finding *finding, const char *label, const struct call *call);

/* Says where the search of the disk was cut short, if it was. */
void add_search_limits_hit(const struct facts *facts, struct finding *finding);
bool has_a_cause(const struct facts *facts);

/* Whether it mattered, or may have, and no rule has explained it yet. */
bool is_unexplained(const struct failed_load *failed);
/* A cause if it did harm, and else a warning. */
enum severity severity_of(const struct failed_load *failed);
/* Marks it as explained by the finding, and adds what followed from it. */
void mark_explained(struct facts *facts, struct failed_load *failed, struct finding *finding);
/* A need for another name that the same load would come to. */
const struct failed_load *failed_load_for_name(const struct failed_load *failed, const char *name,
                                               const struct requester *requester);

/* Whether the loader itself ended the process in mid-run, as it does over a lazily bound symbol. */
bool was_ended_by_the_loader(const struct process *process);
/* The failed dlsym that was the last thing the process tried before it failed, or NULL. */
const struct step *last_failed_lookup(const struct facts *facts);
/* Later than any load or call of the process. */
struct event_time time_of_last_event(const struct facts *facts);

/* Whether the call is one that NVIDIA's libraries make unasked, or answer for themselves. */
bool is_probe(const struct call *call);
/* A failure that the program itself got back, as opposed to a library's private probing. */
bool is_programs_failure(const struct call *call);
/* The same, if no rule has explained it and the program did not get over it. */
bool is_unexplained_call(const struct facts *facts, const struct call *call);
/* The last thing that the failing library was itself refused during this call, or NULL. */
const struct call *failure_inside(const struct facts *facts, const struct call *call);
/* Whether the process crashed or exited with an error. Pools end their workers with a signal,
 * which says nothing of how those fared. */
bool exited_with_failure(const struct process *process);
/* Whether the process ended within the time that an exception takes to end it. */
bool ended_soon_after(const struct process *process, struct event_time when);
/* Marks the failures from this point on as having a known cause. */
void explain_calls_from(struct facts *facts, struct event_time when);
const struct load *last_attempt(const struct failed_load *failed);
struct event_time time_of_failed_load(const struct failed_load *failed);

/* Whether the file could be loaded in earnest: it is whole, and no stub or compat driver. */
bool is_usable_copy(const struct file *file);

/* The objects that are this file, or other parts of the same library and major. */
struct list loaded_parts_of(const struct facts *facts, const struct file *file);

/* Whether it is named as one major, and is another. */
bool has_wrong_soname(const struct file *file);

/* The command that changed the variable on the way to this process; NULL if none did. */
const char *who_sets(const struct process *process, const char *variable);

/* Whether the file loads libraries for others, as Python and its ctypes do. */
bool is_dlopen_proxy(const struct file *file);

/* " (9.10.2, from nvidia-cudnn-cu12 9.10.2.21)", as far as it is known; else "". */
const char *describe_origin(const struct file *file);
/* The path, and then the same. */
const char *describe_file(const struct file *file);
/* "cuDNN" for any of its parts, and otherwise the soname. */
const char *title_of(const struct file *file);
/* Who a user would say is asking: "cuDNN", "ctranslate2's copy of cuDNN", "python". */
const char *name_of_requester(const struct facts *facts, const struct requester *requester);
const char *describe_search(const struct facts *facts, const struct requester *requester);

#endif
