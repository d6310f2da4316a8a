#include "collect/process_summary.h"

#include "base/arena.h"
#include "base/requirements.h"
#include "base/text.h"
#include "collect/versions.h"
#include "loader/errors.h"
#include "nvidia/frameworks.h"
#include "nvidia/libraries.h"
#include "nvidia/statuses.h"
#include "os/fs.h"

static void deepen(struct process_summary *summary, enum depth depth)
{
    summary->depth = depth > summary->depth ? depth : summary->depth;
}

static struct file *file_numbered(const struct process_summary *summary, int64_t id)
{
    return table_get_number(&summary->files_by_id, id);
}

static void note_map(struct process_summary *summary, struct inventory *inventory,
                     const struct event *event)
{
    const char *path = path_of_map(event, summary->start->program);
    struct file *file =
        starts_with(path, "/")
            ? inventory_add_file(inventory, contains(path, "/./") || contains(path, "//")
                                                ? path_join(NULL, path)
                                                : path)
            : NULL;
    table_set(&summary->files_by_id, format("%ld", event->object), file);
    list_add(&summary->files, file);
    if (!family_of(event->path))
        return;
    deepen(summary, DEPTH_SEARCH_PATHS);
    size_t kept = 0;
    EACH (struct event, attempt, summary->unanswered)
        if (!equal(library_stem(attempt->name), library_stem(event->path)))
            summary->unanswered.items[kept++] = attempt;
    summary->unanswered.count = kept;
}

static bool has_mapped(const struct process_summary *summary, const char *name)
{
    EACH (const struct file, file, summary->files)
        if (family_of(file->path) && equal(library_stem(file->path), library_stem(name)))
            return true;
    return false;
}

static void note_dlopen(struct process_summary *summary, struct inventory *inventory,
                        const struct event *event)
{
    const struct file *caller = file_numbered(summary, event->caller);
    struct search search = {.disk = &(struct disk){.host = &inventory->host}};
    const char *path =
        contains(event->name, "/")
            ? path_join(summary->start->cwd, expand_tokens(&search, caller, event->name))
            : NULL;
    const struct event *attempt = arena_copy(event, sizeof *event);
    table_set(&summary->attempts, format("%ld", event->key), attempt);
    if (path && *path == '/')
        inventory_add_file(inventory, path);
    inventory_add_name(inventory, event->name);
    /* Behind a wrapper, $ORIGIN may have been meant as any file's. */
    if (caller && caller->wraps_dlopen && starts_with(event->name, "$"))
        EACH (const struct file, file, summary->files)
            inventory_add_file(inventory,
                               path_join("/", expand_tokens(&search, file, event->name)));
    if (!family_of(event->name))
        return;
    deepen(summary, DEPTH_SEARCH_PATHS);
    /* Wanted even with no error seen, since the error's text can be lost. */
    if (!(path && exists(path)))
        inventory_want(inventory, event->name);
    const struct family *asking = caller ? family_of(caller->path) : NULL;
    bool is_probe = asking && asking->probes_driver && is_in_family(event->name, FAMILY_DRIVER);
    if (!is_probe && !library_is_optional(event->name) && !has_mapped(summary, event->name))
        list_add(&summary->unanswered, attempt);
}

static void note_load_error(struct process_summary *summary, struct inventory *inventory,
                            const struct event *event)
{
    const struct event *attempt = table_get_number(&summary->attempts, event->attempt);
    const char *asked = attempt ? attempt->name : NULL;
    const char *culprit = load_error_subject(event->error);
    deepen(summary, DEPTH_SEARCH_PATHS);
    if (asked) {
        inventory_want(inventory, asked);
        list_add_once(&summary->suspects, file_numbered(summary, attempt->caller));
    }
    if (starts_with(asked, "/"))
        list_add_once(&summary->suspects, inventory_add_file(inventory, path_join(NULL, asked)));
    if (culprit)
        inventory_want(inventory, culprit);
    if (starts_with(culprit, "/"))
        list_add_once(&summary->suspects, inventory_add_file(inventory, path_join(NULL, culprit)));
    if (parse_link_error(event->error).dependent)
        list_add_text_once(&summary->link_errors, event->error);
    /* Healthy programs try for files that are not there, but seldom for ones that do not load. */
    if (culprit && (!library_is_optional(culprit) || library_is_an_add_on(culprit)) &&
        (!equal(culprit, asked) || exists(culprit)))
        deepen(summary, DEPTH_DISK);
}

static void note_call(struct process_summary *summary, const struct event *event)
{
    const struct watched *watched = watched_find(event->function);
    bool is_routine =
        watched && status_is_routine(event->function, status_of(watched->api, -1, event->status));
    deepen(summary, event->status && !is_routine ? DEPTH_DISK : DEPTH_SEARCH_PATHS);
    summary->asked_a_version |= event->value.is_set && contains(event->function, "Version");
    summary->created_a_handle |= watched && watched->role == ROLE_CREATE && !event->status;
    if (equal(event->function, "cuDriverGetVersion"))
        summary->last_to_ask_drivers_version = file_numbered(summary, event->caller);
    if (equal(event->function, "cuInit"))
        summary->last_to_ask_drivers_version = NULL;
    summary->started_cuda |= equal(event->function, "cuInit") && !event->status;
    summary->had_a_call_fail |= event->status && !is_routine;
}

void process_summary_add_event(struct process_summary *summary, struct inventory *inventory,
                               const struct event *event)
{
    if (event->type == EVENT_MAP && event->path)
        note_map(summary, inventory, event);
    if (event->type == EVENT_DLOPEN && event->name)
        note_dlopen(summary, inventory, event);
    if (event->type == EVENT_DLRESULT && event->error)
        note_load_error(summary, inventory, event);
    if (event->type == EVENT_DLSYM && event->error)
        summary->last_lookup_error = event->error;
    if (event->type == EVENT_SETENV && equal(event->name, "LD_LIBRARY_PATH"))
        list_add_text_once(&summary->late_paths, event->text);
    if (event->type == EVENT_CALL && event->function)
        note_call(summary, event);
    if (event->type == EVENT_ABORT)
        deepen(summary, DEPTH_DISK);
    if ((event->type == EVENT_EXIT || event->type == EVENT_ABORT ||
         event->type == EVENT_EXEC_FAILED) ||
        (event->type == EVENT_EXEC && event->pid == summary->pid))
        summary->has_ended = event->type != EVENT_EXEC_FAILED;
    summary->has_exited |= event->type == EVENT_EXIT;
    summary->has_failed |= event->type == EVENT_EXIT && event->status;
    summary->saw_loader_give_up |=
        event->type == EVENT_REAPED && event->status == STATUS_OF_FAILED_LOADER;
}

/* One that two packages own, or that a wheel got from outside its environment. */
static bool has_a_questionable_library(const struct process_summary *summary)
{
    struct list wheel_roots = {0};
    EACH (const struct file, file, summary->files)
        if (is_one_of(file->installer, "pip uv") && !family_of(file->path))
            list_add_text_once(&wheel_roots, file->package_root);
    EACH (const struct file, file, summary->files) {
        bool is_cuda = family_of(file->path) && !is_in_family(file->path, FAMILY_DRIVER);
        if (is_cuda && wheel_roots.count && !list_has_text(wheel_roots, file->package_root))
            return true;
        EACH (const char, other_owner, file->other_owners)
            if (is_cuda || package_is_for_gpu(requirement_name(other_owner), file->package))
                return true;
    }
    return false;
}

void process_summary_finish(struct process_summary *summary, bool is_running)
{
    bool has_vanished = !summary->has_ended && !is_running;
    if (summary->last_to_ask_drivers_version)
        read_compilers_cuda(summary->last_to_ask_drivers_version);
    EACH (const struct event, attempt, summary->unanswered)
        list_add_once(&summary->suspects, file_numbered(summary, attempt->caller));
    /* One that vanished may have died inside dlopen, on a file that is worth a look. A framework
     * that asks for a version and goes no further may have refused it. */
    if (summary->unanswered.count || (summary->depth && (summary->has_failed || has_vanished)) ||
        (has_vanished && summary->attempts.count) ||
        (summary->asked_a_version && !summary->created_a_handle))
        deepen(summary, DEPTH_DISK);
    summary->started_cuda |= summary->has_unseen_past;
    if (has_a_questionable_library(summary) || (summary->has_unseen_past && summary->depth))
        deepen(summary, DEPTH_DISK);
}
