#include "analysis/rerun.h"

#include "base/arena.h"
#include "base/text.h"
#include "loader/disk.h"
#include "loader/replay.h"
#include "model/inherited.h"
#include "model/loads.h"
#include "nvidia/libraries.h"

static const char *load_key(const struct load *load)
{
    return address_of(load->is_start_up ? NULL : load);
}

/* A wrapper's search stands in for the caller's only while the wrapper is loaded. */
static const struct requester *caller_in(const struct rerun *rerun, const struct load *load)
{
    bool is_wrapped = load->wrapper && loaded_file(&rerun->loaded, load->wrapper->name);
    const struct object *caller = is_wrapped ? load->wrapper : load->caller;
    if (!caller)
        return NULL;
    const struct table *by_name = &rerun->loaded.by_name;
    const struct requester *replayed = table_get(by_name, identity_of_file(caller->requester.file));
    if (!replayed && caller->requester.file->soname)
        replayed = table_get(by_name, caller->name);
    return replayed ? replayed : &caller->requester;
}

static void note(struct rerun *rerun, const struct load *load, struct replay replay)
{
    table_set(&rerun->by_load, load_key(load), arena_copy(&replay, sizeof replay));
    list_add_all(&rerun->link_mismatches, replay.link_mismatches);
}

/* Another copy of the caller would ask for its own CUDA's libraries, not for these. */
static bool is_moot(const struct load *load, const struct requester *caller)
{
    return load->caller && !load->wrapper &&
           !is_same_file(caller->file, load->caller->requester.file) &&
           family_of(load->name) != family_of(load->caller->name) &&
           !is_in_family(load->name, FAMILY_DRIVER);
}

struct rerun rerun_process(const struct process *process, const struct search *search)
{
    struct rerun rerun = {0};
    struct list loads = loads_with_inherited(process);
    struct table answers = {0};
    struct replay start = replay_start(search, &rerun.loaded, process->program);
    note(&rerun, &(struct load){.is_start_up = true}, start);
    list_add(&rerun.failures, process->steps.count ? start.failed_name : NULL);
    EACH (const struct load, load, loads) {
        if (load->is_start_up || (load->outcome != LOAD_SUCCEEDED && load->outcome != LOAD_FAILED))
            continue;
        /* A caller that tries several names stops at the first that loads. */
        const char *key = request_key(load);
        struct replay replay = {.library = table_get(&answers, key)};
        const struct requester *caller = caller_in(&rerun, load);
        if (!replay.library)
            replay = replay_load(search, &rerun.loaded, caller, load->name);
        /* And had a fully versioned name failed, it would have gone on to the soname. */
        if (!replay.library && load->object && !contains(load->name, "/"))
            replay = replay_load(search, &rerun.loaded, caller, load->object->name);
        table_set(&answers, key, load->outcome == LOAD_FAILED ? replay.library : NULL);
        note(&rerun, load, replay);
        if (load->outcome == LOAD_SUCCEEDED && !is_moot(load, caller))
            list_add(&rerun.failures, replay.failed_name);
    }
    return rerun;
}

struct replay rerun_of_failed_load(const struct rerun *rerun, const struct failed_load *failed)
{
    struct replay telling = {0};
    EACH (const struct load, load, failed->attempts) {
        const struct replay *replay = table_get(&rerun->by_load, load_key(load));
        if (replay && replay->library)
            return *replay;
        /* One that got as far as a dependency says more than one that found nothing. */
        if (replay && (replay->mapped.count || (load == failed->load && !telling.failed_name)))
            telling = *replay;
    }
    return telling;
}
