/* What the rules share while they look at one process. */
#ifndef CUDAWHY_ANALYSIS_FACTS_H
#define CUDAWHY_ANALYSIS_FACTS_H

#include "findings/report.h"
#include "nvidia/libraries.h"

enum need_kind {
    NEED_NOT_FOUND, /* the search came to nothing */
    NEED_UNUSABLE,  /* it stopped at a file that is no loadable library */
    NEED_REFUSED,   /* the load failed, though a replay of the search succeeds or is impossible */
};

enum harm { HARM_NONE, HARM_POSSIBLE, HARM_DONE };

/* A library that gives up over a failed load or call does so at once. */
enum { AT_ONCE_MICROSECONDS = 2 * 1000 * 1000 };

/* Patch releases add nothing that a framework checks for. */
enum { FLOOR_PARTS = 2 };

/* What a library that was found does not have: a symbol, a symbol version, or a high enough
 * release. */
struct lack {
    const struct asker *needer; /* NULL if nothing is known to be lacking */
    const struct file *library; /* NULL if it is not known which should have had it */
    const char *symbol, *version;
    const struct symbol *record;
    const char *floor, *loaded_version;
    const char *requirer, *requirement;
};

/* A library that a caller asked for, under one name or several, and never got. */
struct need {
    struct list attempts;    /* loads, in order */
    const struct load *load; /* the one that tells the most */
    enum need_kind kind;
    const char *wanted;        /* the name that failed: the load's, or one of its dependencies' */
    const struct asker *asker; /* of that name; NULL if unknown */
    const struct file *file;   /* that was found and could not be used */
    struct replay replay;
    struct lack lack;
    bool is_inherited;
    enum harm harm;
    bool is_blamed_by_timing;   /* and by nothing that has to do with CUDA */
    const struct call *symptom; /* the failed call that followed from it */
    bool is_explained;
};

struct inquiry {
    const struct model *model;
    const struct process *process;
    struct search search;
    struct list needs;
    struct list explained_calls;
    struct list findings;
    bool replay_differs;
};

/* The rules, in the order that they run. Each passes over what an earlier one explained. */
void find_needs(struct inquiry *inquiry);
void judge_driver(struct inquiry *inquiry);
void weigh_needs(struct inquiry *inquiry);
void judge_interposers(struct inquiry *inquiry);
void judge_posers(struct inquiry *inquiry);
void judge_broken_libraries(struct inquiry *inquiry);
void judge_sublibraries(struct inquiry *inquiry);
void judge_symbols(struct inquiry *inquiry);
void judge_missing_libraries(struct inquiry *inquiry);
void judge_requirements(struct inquiry *inquiry);
void judge_gpu_work(struct inquiry *inquiry);
void find_deeper_causes(struct inquiry *inquiry);
void judge_conflicts(struct inquiry *inquiry);
void judge_cpu_builds(struct inquiry *inquiry);
void judge_snapshot(struct inquiry *inquiry);
void judge_leftovers(struct inquiry *inquiry);
void judge_replay(struct inquiry *inquiry);

/* Each rewrites the finding, and returns true, if that is why its suspect was the file loaded. */
bool blame_an_interposer(const struct inquiry *inquiry, struct finding *finding);
bool blame_a_conflict(const struct inquiry *inquiry, struct finding *finding);

/* A sentence, or NULL if the replay of this load came out as the load did. */
const char *disagreement_over(const struct load *load, struct replay replay);

/* A later release of the same library that the Python environment has; else NULL. */
const struct file *newer_copy_in_environment(const struct inquiry *inquiry,
                                             const struct file *loaded);

/* Adds to report->blind_spots. Returns whether they are too large for a verdict of clean. */
bool find_blind_spots(struct report *report);

struct finding *add_finding(struct inquiry *inquiry, const char *code, enum severity severity,
                            struct moment moment, const char *summary);
/* Skips a NULL text. */
void add_evidence(struct finding *finding, const char *label, const char *text);
void add_call_evidence(struct finding *finding, const char *label, const struct call *call);

/* Says where the search of the disk was cut short, if it was. */
void add_search_shortfalls(const struct inquiry *inquiry, struct finding *finding);
bool has_a_cause(const struct inquiry *inquiry);

/* Whether it mattered, or may have, and no rule has explained it yet. */
bool is_open(const struct need *need);
/* A cause if it did harm, and else a warning. */
enum severity severity_of(const struct need *need);
/* Marks it as explained by the finding, and adds what followed from it. */
void close_need(struct inquiry *inquiry, struct need *need, struct finding *finding);
/* A need for another name that the same load would come to. */
const struct need *need_for_name(const struct need *need, const char *name,
                                 const struct asker *asker);

/* Whether the loader itself ended the process in mid-run, as it does over a lazily bound symbol. */
bool was_ended_by_the_loader(const struct process *process);
/* The failed dlsym that was the last thing the process tried before it failed, or NULL. */
const struct step *last_failed_lookup(const struct inquiry *inquiry);
/* Later than any load or call of the process. */
struct moment last_moment(const struct inquiry *inquiry);

/* Whether the call is one that NVIDIA's libraries make unasked, or answer for themselves. */
bool is_probe(const struct call *call);
/* A failure that the program itself got back, as opposed to a library's private probing. */
bool is_programs_failure(const struct call *call);
/* The same, if no rule has explained it and the program did not get over it. */
bool is_open_failure(const struct inquiry *inquiry, const struct call *call);
/* The last thing that the failing library was itself refused during this call, or NULL. */
const struct call *failure_inside(const struct inquiry *inquiry, const struct call *call);
/* Whether the process crashed or exited with an error. Pools end their workers with a signal,
 * which says nothing of how those fared. */
bool gave_up(const struct process *process);
/* Whether the process ended within the time that an exception takes to end it. */
bool ended_soon_after(const struct process *process, struct moment moment);
/* Marks the failures from this point on as having a known cause. */
void explain_calls_from(struct inquiry *inquiry, struct moment moment);
const struct load *last_attempt(const struct need *need);
struct moment moment_of_need(const struct need *need);

/* Whether the file could be loaded in earnest: it is whole, and no stub or compat driver. */
bool is_usable_copy(const struct file *file);

/* The objects that are this file, or other parts of the same library and major. */
struct list loaded_kin_of(const struct inquiry *inquiry, const struct file *file);

/* Whether it is named as one major, and is another. */
bool is_poser(const struct file *file);

/* The command that changed the variable on the way to this process; NULL if none did. */
const char *who_sets(const struct process *process, const char *variable);

/* Whether the file loads libraries for others, as Python and its ctypes do. */
bool is_go_between(const struct file *file);

/* " (9.10.2, from nvidia-cudnn-cu12 9.10.2.21)", as far as it is known; else "". */
const char *describe_origin(const struct file *file);
/* The path, and then the same. */
const char *describe_file(const struct file *file);
/* "cuDNN" for any of its parts, and otherwise the soname. */
const char *title_of(const struct file *file);
/* Who a user would say is asking: "cuDNN", "ctranslate2's copy of cuDNN", "python". */
const char *name_of_asker(const struct inquiry *inquiry, const struct asker *asker);
const char *describe_search(const struct inquiry *inquiry, const struct asker *asker);

#endif
