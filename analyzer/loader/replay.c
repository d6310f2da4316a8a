#include "loader/replay.h"

#include "base/arena.h"
#include "base/text.h"

void loaded_alias(struct loaded *loaded, const struct requester *requester, const char *name)
{
    if (name && !table_get(&loaded->by_name, name))
        table_set(&loaded->by_name, name, requester);
}

void loaded_add(struct loaded *loaded, const struct requester *requester, const char *name)
{
    list_add(&loaded->requesters, requester);
    loaded_alias(loaded, requester, name);
    loaded_alias(loaded, requester, requester->file->soname);
    loaded_alias(loaded, requester, identity_of_file(requester->file));
}

const struct file *loaded_file(const struct loaded *loaded, const char *name)
{
    const struct requester *requester = table_get(&loaded->by_name, name);
    return requester ? requester->file : NULL;
}

/* What one load maps, which is kept only if all of it is found. */
struct batch {
    const struct search *search;
    struct loaded *loaded;
    struct loaded mapped;
    bool is_trial;
    struct list names; /* that were answered, each as typed */
};

static const struct requester *find_loaded(const struct batch *batch, const char *name)
{
    const struct requester *requester = table_get(&batch->loaded->by_name, name);
    return requester ? requester : table_get(&batch->mapped.by_name, name);
}

/* Maps one library into the batch, unless it is loaded already. */
static struct replay map_one(struct batch *batch, const struct requester *requester,
                             const char *name)
{
    const struct requester *known = find_loaded(batch, name);
    if (known)
        return (struct replay){.library = known};
    const struct file *file = search_find(batch->search, requester, name).file;
    if (!file || file->problem)
        return (struct replay){.failed_name = name,
                               .failed_requester = requester,
                               .unusable = file,
                               .mapped = batch->mapped.requesters};
    known = find_loaded(batch, identity_of_file(file));
    if (!known) {
        known = NEW(struct requester, file, batch->mapped.requesters.count ? requester : NULL);
        loaded_add(&batch->mapped, known, NULL);
    }
    loaded_alias(&batch->mapped, known, name);
    list_add(&batch->names, name);
    return (struct replay){.library = known};
}

/* Breadth first, as glibc goes: it decides whose search path a shared dependency uses. */
static struct replay complete(struct batch *batch, struct replay replay)
{
    EACH (const struct requester, dependent, batch->mapped.requesters) {
        EACH (const char, needed, dependent->file->needed) {
            struct replay dependency =
                map_one(batch, dependent, expand_tokens(batch->search, dependent->file, needed));
            if (!dependency.library)
                return dependency;
            const struct file *library = dependency.library->file;
            const struct missing_symbol *gap =
                disk_missing_symbol(batch->search->disk, dependent->file, library);
            if (gap)
                list_add(&replay.link_mismatches,
                         NEW(struct link_mismatch, dependent, library, gap));
        }
    }
    replay.mapped = batch->mapped.requesters;
    if (batch->is_trial)
        return replay;
    EACH (const struct requester, library, batch->mapped.requesters)
        loaded_add(batch->loaded, library, NULL);
    EACH (const char, name, batch->names)
        loaded_alias(batch->loaded, table_get(&batch->mapped.by_name, name), name);
    return replay;
}

struct replay replay_load(const struct search *search, struct loaded *loaded,
                          const struct requester *requester, const char *name)
{
    struct batch batch = {.search = search, .loaded = loaded};
    return complete(&batch, map_one(&batch, requester, name));
}

struct replay replay_trial(const struct search *search, const struct loaded *loaded,
                           const struct requester *requester, const char *name)
{
    struct batch batch = {.search = search, .loaded = (struct loaded *)loaded, .is_trial = true};
    return complete(&batch, map_one(&batch, requester, name));
}

struct replay replay_start(const struct search *search, struct loaded *loaded, const char *program)
{
    struct batch batch = {.search = search, .loaded = loaded};
    struct replay replay = map_one(&batch, NULL, program);
    /* A preload that cannot be loaded costs only a warning. */
    EACH (const char, preload, search->preloads)
        if (replay.library)
            map_one(&batch, replay.library, preload);
    return complete(&batch, replay);
}
