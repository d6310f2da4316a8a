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

static void deepen(struct clues *clues, enum depth depth)
{
    clues->depth = depth > clues->depth ? depth : clues->depth;
}

static struct file *file_numbered(const struct clues *clues, int64_t id)
{
    return table_get_number(&clues->files_by_id, id);
}

static void note_map(struct clues *clues, struct inventory *inventory, const struct event *event)
{
    const char *path = path_of_map(event, clues->start->program);
    struct file *file =
        starts_with(path, "/")
            ? inventory_add_file(inventory, contains(path, "/./") || contains(path, "//")
                                                ? path_join(NULL, path)
                                                : path)
            : NULL;
    table_set(&clues->files_by_id, format("%ld", event->object), file);
    list_add(&clues->files, file);
    if (!family_of(event->path))
        return;
    deepen(clues, DEPTH_SEARCH_PATHS);
    size_t kept = 0;
    EACH (struct event, attempt, clues->unanswered)
        if (!equal(library_stem(attempt->name), library_stem(event->path)))
            clues->unanswered.items[kept++] = attempt;
    clues->unanswered.count = kept;
}

static bool has_mapped(const struct clues *clues, const char *name)
{
    EACH (const struct file, file, clues->files)
        if (family_of(file->path) && equal(library_stem(file->path), library_stem(name)))
            return true;
    return false;
}

static void note_dlopen(struct clues *clues, struct inventory *inventory, const struct event *event)
{
    const struct file *caller = file_numbered(clues, event->caller);
    struct search search = {.disk = &(struct disk){.host = &inventory->host}};
    const char *path =
        contains(event->name, "/")
            ? path_join(clues->start->cwd, expand_tokens(&search, caller, event->name))
            : NULL;
    const struct event *attempt = arena_copy(event, sizeof *event);
    table_set(&clues->attempts, format("%ld", event->key), attempt);
    if (path && *path == '/')
        inventory_add_file(inventory, path);
    inventory_add_name(inventory, event->name);
    /* Behind a wrapper, $ORIGIN may have been meant as any file's. */
    if (caller && caller->wraps_dlopen && starts_with(event->name, "$"))
        EACH (const struct file, file, clues->files)
            inventory_add_file(inventory,
                               path_join("/", expand_tokens(&search, file, event->name)));
    if (!family_of(event->name))
        return;
    deepen(clues, DEPTH_SEARCH_PATHS);
    /* Wanted even with no error seen, since the error's text can be lost. */
    if (!(path && exists(path)))
        inventory_want(inventory, event->name);
    const struct family *asking = caller ? family_of(caller->path) : NULL;
    bool is_probe = asking && asking->probes_driver && is_in_family(event->name, FAMILY_DRIVER);
    if (!is_probe && !library_is_optional(event->name) && !has_mapped(clues, event->name))
        list_add(&clues->unanswered, attempt);
}

static void note_load_error(struct clues *clues, struct inventory *inventory,
                            const struct event *event)
{
    const struct event *attempt = table_get_number(&clues->attempts, event->attempt);
    const char *asked = attempt ? attempt->name : NULL;
    const char *culprit = load_error_subject(event->error);
    deepen(clues, DEPTH_SEARCH_PATHS);
    if (asked) {
        inventory_want(inventory, asked);
        list_add_once(&clues->suspects, file_numbered(clues, attempt->caller));
    }
    if (starts_with(asked, "/"))
        list_add_once(&clues->suspects, inventory_add_file(inventory, path_join(NULL, asked)));
    if (culprit)
        inventory_want(inventory, culprit);
    if (starts_with(culprit, "/"))
        list_add_once(&clues->suspects, inventory_add_file(inventory, path_join(NULL, culprit)));
    if (parse_link_error(event->error).needer)
        list_add_text_once(&clues->link_errors, event->error);
    /* Healthy programs try for files that are not there, but seldom for ones that do not load. */
    if (culprit && (!library_is_optional(culprit) || library_is_an_add_on(culprit)) &&
        (!equal(culprit, asked) || exists(culprit)))
        deepen(clues, DEPTH_DISK);
}

static void note_call(struct clues *clues, const struct event *event)
{
    const struct watched *watched = watched_find(event->function);
    bool is_routine =
        watched && status_is_routine(event->function, status_of(watched->api, -1, event->status));
    deepen(clues, event->status && !is_routine ? DEPTH_DISK : DEPTH_SEARCH_PATHS);
    clues->asked_a_version |= event->value.is_set && contains(event->function, "Version");
    clues->created_a_handle |= watched && watched->role == ROLE_CREATE && !event->status;
    if (equal(event->function, "cuDriverGetVersion"))
        clues->last_to_ask_drivers_version = file_numbered(clues, event->caller);
    if (equal(event->function, "cuInit"))
        clues->last_to_ask_drivers_version = NULL;
    clues->started_cuda |= equal(event->function, "cuInit") && !event->status;
    clues->had_a_call_fail |= event->status && !is_routine;
}

void clues_note(struct clues *clues, struct inventory *inventory, const struct event *event)
{
    if (equal(event->type, "map") && event->path)
        note_map(clues, inventory, event);
    if (equal(event->type, "dlopen") && event->name)
        note_dlopen(clues, inventory, event);
    if (equal(event->type, "dlresult") && event->error)
        note_load_error(clues, inventory, event);
    if (equal(event->type, "dlsym") && event->error)
        clues->last_lookup_error = event->error;
    if (equal(event->type, "setenv") && equal(event->name, "LD_LIBRARY_PATH"))
        list_add_text_once(&clues->late_paths, event->text);
    if (equal(event->type, "call") && event->function)
        note_call(clues, event);
    if (equal(event->type, "abort"))
        deepen(clues, DEPTH_DISK);
    if (is_one_of(event->type, "exit abort exec_failed") ||
        (equal(event->type, "exec") && event->pid == clues->pid))
        clues->has_ended = !equal(event->type, "exec_failed");
    clues->has_exited |= equal(event->type, "exit");
    clues->has_failed |= equal(event->type, "exit") && event->status;
    clues->saw_loader_give_up |=
        equal(event->type, "reaped") && event->status == STATUS_OF_FAILED_LOADER;
}

/* One that two packages own, or that a wheel got from outside its environment. */
static bool has_a_questionable_library(const struct clues *clues)
{
    struct list wheel_roots = {0};
    EACH (const struct file, file, clues->files)
        if (is_one_of(file->installer, "pip uv") && !family_of(file->path))
            list_add_text_once(&wheel_roots, file->package_root);
    EACH (const struct file, file, clues->files) {
        bool is_cuda = family_of(file->path) && !is_in_family(file->path, FAMILY_DRIVER);
        if (is_cuda && wheel_roots.count && !list_has_text(wheel_roots, file->package_root))
            return true;
        EACH (const char, rival, file->rivals)
            if (is_cuda || package_is_for_gpu(requirement_name(rival), file->package))
                return true;
    }
    return false;
}

void clues_settle(struct clues *clues, bool is_running)
{
    bool has_vanished = !clues->has_ended && !is_running;
    if (clues->last_to_ask_drivers_version)
        read_compilers_cuda(clues->last_to_ask_drivers_version);
    EACH (const struct event, attempt, clues->unanswered)
        list_add_once(&clues->suspects, file_numbered(clues, attempt->caller));
    /* One that vanished may have died inside dlopen, on a file that is worth a look. A framework
     * that asks for a version and goes no further may have refused it. */
    if (clues->unanswered.count || (clues->depth && (clues->has_failed || has_vanished)) ||
        (has_vanished && clues->attempts.count) ||
        (clues->asked_a_version && !clues->created_a_handle))
        deepen(clues, DEPTH_DISK);
    clues->started_cuda |= clues->has_unseen_past;
    if (has_a_questionable_library(clues) || (clues->has_unseen_past && clues->depth))
        deepen(clues, DEPTH_DISK);
}
