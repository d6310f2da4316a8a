/* The records of a trace, as docs/trace-format.md describes them. Text is raw bytes; an absent
 * key reads as NULL, 0, false or an empty list. */
#ifndef CUDAWHY_TRACE_RECORDS_H
#define CUDAWHY_TRACE_RECORDS_H

#include <jansson.h>
#include <stdint.h>

#include "base/list.h"
#include "base/table.h"
#include "trace/event_types.h"

/* A number for which absent and 0 differ. */
struct optional {
    bool is_set;
    int64_t number;
};

/* Every event of the shim's, whatever its type. */
struct event {
    enum event_type type;
    const char *type_name; /* as the file has it, so that a copy keeps an unknown type */
    int64_t process, time, thread, lost;
    int64_t version, started, pid, ppid, uid, forked_from, parent_started;
    const char *host, *boot, *mounts, *program, *invoked_as, *cwd;
    struct list env, argv;
    int64_t key, attempt, count, object, caller, library, flags, namespace_id;
    int64_t status, forwarded, if_unset, unseen, size, modified;
    int64_t since, lent, signal, stack, offset, starting, device;
    int64_t rank, ranks, late, line, inner_line, importing;
    struct optional value;
    const char *name, *path, *soname, *error, *function, *text, *untraced;
    const char *inner_path, *imported_path;
};

/* Names a pid on the host that a start event came from. */
const char *process_key(const struct event *start, int64_t pid);

/* A spawn is recorded only as it returns, by when its child may have started or ended. */
int64_t exec_began(const struct event *exec);

/* The file that a map event means, which may be the program itself. */
const char *path_of_map(const struct event *map, const char *program);

/* What the launcher knows. A bare preload has none. */
struct run {
    struct list argv, env;
    const char *program; /* the ELF file that was started, behind any #! line */
    const char *cwd;
    const char *untraced; /* why the shim was left out */
    int64_t pid, status, signal, ended;
    const char *host;
    int64_t rank, ranks;
};

/* What the collector saw of a process when it ran. */
struct process_state {
    int64_t process;
    bool running, events_lost, elsewhere;
};

struct python {
    int64_t process;
    const char *interpreter, *site_packages, *prefix, *installer;
    const char *tool; /* as in a package */
};

struct directory {
    const char *path; /* as a search path or a library's name spells it */
    const char *real; /* NULL if it does not exist */
};

struct file {
    const char *path; /* in its real directory, though the name itself may be a link */
    const char *real;
    const char *same_as; /* the real path of an earlier record, if this is a hard link to it */
    int64_t size, modified;
    const char *problem; /* why the loader cannot use it, as in "it is empty" */
    bool passed_over;    /* the problem makes the loader search on, rather than fail */
    bool is_link_loop;
    const char *soname, *rpath, *runpath;
    struct list needed;
    bool no_default_dirs;
    bool wraps_dlopen;
    const char *version;
    int64_t cuda_major;  /* that it was built for */
    int64_t driver_cuda; /* the newest that this libcuda runs, as 12090 for 12.9 */
    bool imports_nothing;
    bool changed_since_boot; /* of a libcuda or NVML */
    struct list gpu_code;    /* as "sm_90a=12" and "compute_90=12": entries for each target */
    int64_t ptx_version;     /* the newest in it, as 88 for 8.8 */
    const char *cpu_build;   /* the framework that this is the core of, if built without CUDA */
    const char *package, *package_version, *installer;
    const char *package_root; /* a site-packages directory or a conda prefix; "/" for the system */
    bool differs_from_package;
    struct list other_owners; /* "NAME==VERSION" of other packages that list this path but did not
                                 write it */
};

struct package {
    const char *name, *version, *installer, *root; /* as in the files that it owns */
    const char *tool; /* the command that manages it, where that is not the installer's name */
    /* As "NAME" or "NAME>=1.2,<2", for this platform. `optional` ones come with an extra. */
    struct list requires, optional;
    struct list lost_files; /* libraries that it lists, and that are gone */
};

/* Something that one file imports from a library, and that one copy of that library lacks. */
struct missing_symbol {
    const char *dependent, *library; /* real paths */
    const char *symbol;              /* NULL if the whole version is lacking */
    const char *version;
};

/* A symbol that the loader or dlsym did not find. */
struct symbol {
    const char *name, *version;
    const char *dependent;   /* a real path: the importer, or the library that dlsym looked in */
    struct list defined_in;  /* real paths */
    const char *expected_in; /* the soname of the library that should have had it */
    const char *similar;     /* a name there that differs only in its parameters */
};

struct cache_entry {
    const char *name, *path;
};

struct host {
    struct list system_dirs;
    const char *lib_token, *platform_token; /* what the loader puts for $LIB and $PLATFORM */
    struct list hwcaps;                     /* the subdirectories that it tries first, in order */
    struct list configured_dirs;            /* in ld.so.conf */
    int64_t dirs_searched;
    struct list search_limits_hit; /* sentences on where the search was cut short */
    bool symbols_compared;         /* so that the lack of a gap means something */
    const char *distribution;      /* ID and ID_LIKE of os-release */
    const char *cpu;
    const char *container;
    const char *kernel_module; /* its version */
    struct optional pci_gpus;
    struct list pci_drivers; /* for each of those, the driver that has it, or "none" */
    int64_t other_displays, nvswitches;
    int64_t gpu_nodes;
    struct list denied_nodes;   /* that their mode keeps this user from opening */
    struct list withheld_nodes; /* that the cgroup does */
    const char *node_group;     /* that may open the first denied one */
    struct optional uvm_module, uvm_node;
    const char *kernel_without_module; /* its release, if it has no nvidia.ko to load */
    bool secure_boot;
    bool hides_modules; /* as a sandbox with a kernel of its own does */
    int64_t suspends;   /* since boot */
    bool wsl, jetson;
    int64_t wsl_version;     /* 0 if it is not known */
    struct optional wsl_gpu; /* whether /dev/dxg is there */
    bool is_root;            /* the user is */
    bool is_unknown;         /* its record was lost from the trace */
    const char *user, *home; /* so that `share` knows them on any machine */
};

struct gpu {
    int64_t index;
    const char *name;
    int64_t capability; /* 86 for 8.6; 0 if it is not known */
    int64_t memory;     /* in bytes; 0 if it is not known */
};

/* What `cudawhy check` was asked. */
struct check {
    struct list require;
    bool no_gpu;
    const char *python;
    const char *file; /* a real path */
    struct list env;
    const char *cwd;
};

/* One step of a check. */
struct trial {
    const char *name;
    const char *outcome; /* passed, failed, crashed, hung or skipped */
    const char *detail;
    const char *version, *path;
    const char *built_for; /* of a framework, as "CUDA 12.8, cuDNN 9.10.2" */
    bool is_framework, is_cpu_build;
    bool is_optional; /* skipped for want of something that nobody asked for */
    int64_t pid;
    struct optional status; /* how that process ended, in its last trial */
    int64_t signal;
    struct list output; /* the last lines that it printed, if it failed */
};

/* What `cudawhy attach` was asked, and what it could not see. */
struct snapshot {
    int64_t pid, time;
    bool failed; /* the job has just reported an error, and lives on */
    struct list shortfalls;
};

/* What /proc showed of a process at that time. */
struct live {
    int64_t process;
    int64_t pid;          /* as cudawhy numbers it, which a container may not */
    bool has_events;      /* of the shim's, as opposed to those made up from /proc */
    struct list devices;  /* of GPUs, that it has open */
    struct list replaced; /* libraries whose files have been deleted or replaced */
};

struct thread {
    int64_t pid, thread;
    const char *name, *state;
    struct list frames;  /* innermost first, as "poll  libc.so.6+0xfc1df" */
    const char *problem; /* why there are none */
};

struct record_type;
extern const struct record_type EVENT_RECORD, RUN_RECORD, PROCESS_RECORD, PYTHON_RECORD,
    DIRECTORY_RECORD, FILE_RECORD, CACHE_RECORD, HOST_RECORD, PACKAGE_RECORD, MISSING_SYMBOL_RECORD,
    SYMBOL_RECORD, GPU_RECORD, CHECK_RECORD, TRIAL_RECORD, SNAPSHOT_RECORD, LIVE_RECORD,
    THREAD_RECORD;

bool record_is(const json_t *json, const struct record_type *type);

/* Returns a new reference. */
json_t *record_to_json(const struct record_type *type, const void *record);

/* The struct is in the arena. On a missing or mistyped key, NULL, and *error says which.
 * Equal texts are kept once, in `known_texts`. */
void *record_from_json(const struct record_type *type, const json_t *json,
                       struct table *known_texts, const char **error);

void *record_copy(const struct record_type *type, const void *record);

/* Puts what `edit` gives, which must not be NULL, in place of each of the record's texts. */
void record_edit_texts(const struct record_type *type, void *record,
                       const char *(*edit)(const char *key, const char *text, void *context),
                       void *context);

/* Takes one field of a raw event, as in "pid#7", unless it is unknown. Text is not copied. */
void event_set_raw_field(struct event *event, const char *key, size_t key_length);

/* Raw bytes as JSON; NULL gives null. Both return a new reference. */
json_t *json_from_text(const char *text);
json_t *json_from_texts(struct list texts);

#endif
