/* A trace as the rules want to see it: processes, with their libraries, loads and calls. */
#ifndef CUDAWHY_MODEL_MODEL_H
#define CUDAWHY_MODEL_MODEL_H

#include "loader/errors.h"
#include "loader/replay.h"
#include "nvidia/statuses.h"
#include "trace/trace.h"

/* When something happened. `order` follows the events of a process; `time` is in microseconds. */
struct event_time {
    int64_t order, time;
};

/* The times in a damaged trace may be far enough apart to overflow. */
static inline double microseconds_between(int64_t earlier, int64_t later)
{
    return (double)later - (double)earlier;
}

/* A mapped file. A forked process shares its parent's. */
struct object {
    struct requester requester; /* its file is never NULL, though it may hold only a path */
    const char *name;           /* its soname, or else its file name */
    const char *path;           /* as the loader had it */
    int64_t id;
    struct event_time mapped;
    int64_t unmapped;        /* the order of that event, or 0 */
    const char *asked_as;    /* by its load or its dependent; NULL for the program or a preload */
    const struct load *load; /* that asked for this very file and mapped it; else NULL */
    bool is_program;
    bool was_loaded_before_shim; /* when a late shim started, so its load was not seen */
    bool is_stale; /* the file has since changed or gone, so the disk says nothing of it */
};

static inline bool was_still_mapped(const struct object *object, int64_t order)
{
    return !object->unmapped || object->unmapped >= order;
}

/* One more name for an object, from the point where a library needed it by that name. */
struct alias {
    const char *name;
    const struct object *object;
    int64_t order;
};

enum outcome {
    LOAD_SUCCEEDED,
    LOAD_FAILED,
    LOAD_NOT_LOADED, /* RTLD_NOLOAD: only a question */
    LOAD_UNKNOWN,    /* into another dlmopen namespace, which cannot be seen */
};

struct load {
    const char *name;
    int64_t flags, thread, count;
    const struct object *caller;  /* NULL if unknown */
    const struct object *wrapper; /* another library's dlopen, which the call went through */
    const struct event *place;    /* in Python code; NULL if that is not known */
    struct event_time when;
    enum outcome outcome;
    const struct object *object; /* on success, where that is known */
    const char *error;           /* NULL on a failure whose text was never read */

    bool has_result;
    bool is_other_namespace;
    bool is_simulated; /* a check made it in the name of a caller that would, given a GPU */
    bool is_start_up;  /* not a dlopen: the program itself, which never reached main */
};

struct call {
    const char *function;
    const struct watched *watched; /* NULL if the trace is from a release that watches more */
    const struct object *library, *caller;
    struct status status;
    struct optional value;
    const struct event *place; /* as a load's */
    const char *message;       /* cuDNN's reason, if the program read it */
    int64_t count, thread;
    struct event_time when;
    bool may_be_more;   /* its process ended without writing its counts */
    bool is_forwarded;  /* one library of a family passing the program's call to another */
    bool is_over_limit; /* in the middle of too many kinds of failure */
};

enum exit_kind { EXIT_UNSEEN, EXIT_STILL_RUNNING, EXIT_BY_EXEC, EXIT_WITH_CODE, EXIT_BY_SIGNAL };

struct exit_status {
    enum exit_kind kind;
    int64_t number; /* the exit status or signal */
    bool called_abort;
    const struct object *aborted_by;
    int64_t abort_time;
    int64_t time; /* when its parent learned of it; 0 if that is not known */
};

struct frame {
    const struct object *object; /* NULL for code that is in no file */
    int64_t offset;              /* of the return address, as the file was linked */
    const char *function;        /* NULL if no symbol names it */
};

/* One line of `cudawhy log`: an event, and what was made of it. */
struct step {
    const struct event *event;
    const struct object *object;
    const struct load *load;
    const struct load *result_of;
    const struct call *call;
    struct list *frames;              /* innermost first; NULL if it has no stack */
    const struct event *place;        /* as a load's */
    const struct event *exec_failure; /* for an exec that returned */
};

/* What lies further up a tree of processes is not looked at, lest time grow with its square. */
enum { MAX_ANCESTORS = 64 };

struct process {
    const struct event *start;
    const struct process *forked_from;
    const struct process *parent;    /* by fork, spawn or exec; NULL for a root */
    const struct process *successor; /* what it became by exec */
    const char *program, *cwd;
    struct list argv, env;
    const struct python *python;
    const struct live *live;  /* if an attach found it running */
    int64_t rank, ranks;      /* the second is 0 if it has no rank */
    bool is_late;             /* the shim came after its start */
    struct list objects;      /* inherited ones first */
    struct list loads, calls; /* its own */
    struct list aliases;      /* known only for a process that has loads */
    struct list steps;
    struct table *objects_by_file; /* only where there are too many to go through */
    struct exit_status exit_status;
    bool events_lost, elsewhere;
    bool is_cut_off; /* by a change of user, root or mounts, from its event file */
};

struct model {
    const struct trace *trace;
    struct disk disk;
    struct list processes;          /* in order of their start */
    const struct process *command;  /* what the user ran, as it last was; NULL if none was seen */
    struct exit_status exit_status; /* of the command */
    const struct process *checked;  /* stands in for the file of a check, which is never run */
    struct list unseen_execs;       /* events, of programs that were never heard from */
    struct list kinds;              /* one process for each way of loading; see process_fingerprint.c */
    struct table mapped_paths;      /* see builder.c */
    struct table reaps;             /* see endings.c */
    int64_t repeats;                /* that count events have added */
    bool events_lost;
    bool has_cuda; /* some process mapped one of NVIDIA's libraries */
};

const struct model *model_build(const struct trace *trace);

/* What parents learned by waiting. `start` is any event from the same host. */
void model_note_reaping(struct model *model, const struct process *parent,
                        const struct event *event);
/* The first such news after `time`, or NULL. */
const struct event *model_reaping(const struct model *model, const struct event *start,
                                  int64_t parent_pid, int64_t pid, int64_t time);
struct exit_status exit_status_of_reaping(const struct event *reaped);

/* For an object that is about to be added to the process. */
void model_find_dependent(const struct model *model, const struct process *whole,
                          struct object *object);

/* The builder's last steps, once the events are all in. */
void model_settle_exit_statuses(const struct model *model);
void model_index_objects(struct process *process);
void model_find_kinds(struct model *model);
void model_mark_open_counts(struct process *process);
void model_find_aliases(const struct model *model, struct process *process);
void model_find_true_callers(struct process *process);
void model_settle_loads(const struct model *model, struct process *process);
void model_follow_unseen_execs(struct model *model, struct process *process);
void model_find_command(struct model *model);
/* In its place, for the trace of a check. */
void model_add_check(struct model *model);
void model_add_snapshot(struct model *model);

/* Whether a replay of its start fails. */
bool cannot_start(const struct model *model, const struct process *process);
/* The last program image of the process that ran the trial; NULL if it recorded nothing. */
const struct process *process_of_trial(const struct model *model, const struct trial *trial);

struct search search_of(const struct model *model, const struct process *process);

/* Whose search path a load used; NULL, which stands for the program, if the caller is unknown. */
const struct requester *requester_of(const struct load *load);

/* Equal for the names that one caller tries for one library. */
const char *request_key(const struct load *load);

bool has_cuda_mapped(const struct process *process);
/* Whether it may have used CUDA before a late shim started. */
bool had_cuda_already(const struct process *process);

/* The libcuda that was mapped last, or NULL. */
const struct object *loaded_driver(const struct process *process);

/* The GPUs that the driver described to the process or to those it was forked from; or else to a
 * check's probe. The second gives those of the whole run. */
struct list gpus_of(const struct model *model, const struct process *process);
struct list gpus_seen(const struct model *model);
/* "NVIDIA L4, compute capability 8.9, 22.0 GiB", as far as it is known. */
const char *describe_gpu(const struct gpu *gpu);
const char *describe_memory(int64_t bytes);

enum driver_kind { DRIVER_REAL, DRIVER_STUB, DRIVER_COMPAT, DRIVER_WSL };
/* Of a libcuda, from its file alone. */
enum driver_kind kind_of_driver(const struct file *driver);
/* The newest CUDA that the process's driver runs, as 12090; 0 if it is not known. */
int64_t driver_cuda_of(const struct process *process);

/* As an attach found it. NVML opens a GPU too, only to look at it. */
bool holds_a_gpu(const struct process *process);

/* Whether a GPU may well be usable here, whatever CUDA said. */
bool host_shows_gpu(const struct host *host);
/* Whether there are NVIDIA GPUs on the bus, and NVIDIA's kernel module has none of them. */
bool host_has_unclaimed_gpus(const struct host *host);
/* What the machine shows of GPUs, in a line. */
const char *describe_host(const struct host *host);

/* The objects that were mapped before this point, as a replay starts from them. */
struct loaded loaded_before(const struct process *process, int64_t order);
/* The same in steps, for points that only move forward. A zeroed cursor starts from nothing. */
struct loading_cursor {
    size_t objects, aliases, loads;
    int64_t next_unmap;
};
void loaded_advance(struct loaded *loaded, struct loading_cursor *cursor,
                    const struct process *process, int64_t order);

/* NULL if the process never mapped it. */
const struct object *object_of_file(const struct process *process, const struct file *file);

struct provenance {
    const char *name;                  /* that was asked for; NULL if nothing is known */
    const struct requester *requester; /* NULL for the program or a preload */
    bool is_preload;
    struct found won;
    struct list lost; /* the other files of that name on the way, as founds */
    bool replay_differs;
    const struct file *replayed;
};

struct provenance provenance_of(const struct model *model, const struct process *process,
                                const struct object *object);
/* "RUNPATH of libcudnn.so.9"; NULL if it is not known. */
const char *describe_winning(const struct provenance *provenance);
const char *describe_loser(const struct found *loser);

/* The process's own, after those that its ancestors made before forking it. */
struct list loads_with_inherited(const struct process *process);
struct list calls_with_inherited(const struct process *process);

/* The variable as the program had it by then, for the two whose changes are recorded. */
const char *variable_at(const struct process *process, const char *name, struct event_time when);

struct kind_of_process {
    const struct process *process;
    const char *loading_key, *library_path;
};

/* Equal for processes that loaded the same. */
const char *loading_key(const struct process *process);

bool exit_status_is_failure(struct exit_status exit_status);
/* By a fault of its own, as opposed to a signal that someone sent. */
bool exit_status_is_crash(struct exit_status exit_status);

/* The Python code that made the load or call at this moment, or had a library mapped then. NULL if
 * that is not known. */
const struct event *python_location_at(const struct process *process, struct event_time when);
/* "train.py:3, in `import torch` (torch/__init__.py:442)" */
const char *describe_python_location(const struct event *place);
/* The module that the user's line imports; NULL if it imports none, or that is not known. */
const char *module_imported_at(const struct event *place);

/* A short name for the process, as the user would call it. */
const char *process_name(const struct process *process);

/* "CUDNN_STATUS_NOT_INITIALIZED (1001)" */
const char *describe_status(struct status status);
/* "cudnnCreate returned CUDNN_STATUS_NOT_INITIALIZED (1001), 3 times" */
const char *describe_call(const struct call *call);
/* "crashed (SIGABRT)", "exited with status 1" */
const char *describe_exit_status(struct exit_status exit_status);

#endif
