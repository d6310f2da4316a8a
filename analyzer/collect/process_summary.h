/* What one process's events say about where to look, and how hard. */
#ifndef CUDAWHY_COLLECT_PROCESS_SUMMARY_H
#define CUDAWHY_COLLECT_PROCESS_SUMMARY_H

#include "collect/inventory.h"

enum depth {
    DEPTH_NONE,         /* it asked nothing of CUDA and missed nothing */
    DEPTH_SEARCH_PATHS, /* all went well, so the directories that the loader searched will do */
    DEPTH_DISK,         /* there may be something to explain */
};

struct process_summary {
    const struct event *start; /* its own, or that of the process that it was forked from */
    int64_t pid;
    struct list files;             /* that it mapped */
    struct list suspects;          /* files whose loads failed, or that failed to load */
    struct list link_errors;       /* texts */
    const char *last_lookup_error; /* libraries probe for thousands, and only the last can matter */
    struct list late_paths;        /* values that it gave LD_LIBRARY_PATH itself */
    enum depth depth;
    bool has_ended;          /* by exit, abort or exec */
    bool saw_loader_give_up; /* a child exited with the status that the loader uses */

    struct table attempts; /* dlopen events, by key */
    struct table files_by_id;
    struct list unanswered; /* dlopen events for CUDA libraries that have not been mapped since */
    struct file *last_to_ask_drivers_version; /* unless cuInit followed */
    bool asked_a_version, created_a_handle, has_exited, has_failed;
    bool has_unseen_past;
    bool started_cuda, had_a_call_fail;
};

void process_summary_add_event(struct process_summary *summary, struct inventory *inventory,
                               const struct event *event);
/* After the last event. */
void process_summary_finish(struct process_summary *summary, bool is_running);

#endif
