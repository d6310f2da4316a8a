#include "loader/replay.h"

#include "base/arena.h"
#include "loader/disk.h"
#include "loader/search.h"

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

/* The libraries that one load maps. They are added to `loaded` only if all are found. */
struct batch {
    const struct search *search;
    struct loaded *loaded;
    struct loaded mapped;
    bool is_dry_run;
    LIST(const char) names; /* the requested names that were found */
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

/* Works breadth first, as glibc does. The order decides whose search path finds a shared
 * dependency. */
static struct replay map_dependencies(struct batch *batch, struct replay replay)
{
    EACH (const struct requester, dependent, batch->mapped.requesters) {
        EACH (const char, needed, dependent->file->needed) {
            struct replay dependency =
                map_one(batch, dependent, expand_tokens(batch->search, dependent->file, needed));
            if (!dependency.library)
                return dependency;
            const struct file *library = dependency.library->file;
            const struct missing_symbol *missing =
                disk_missing_symbol(batch->search->disk, dependent->file, library);
            if (missing)
                list_add(&replay.link_mismatches,
                         NEW(struct link_mismatch, dependent, library, missing));
        }
    }
    replay.mapped = batch->mapped.requesters;
    if (batch->is_dry_run)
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
    return map_dependencies(&batch, map_one(&batch, requester, name));
}

struct replay replay_trial(const struct search *search, const struct loaded *loaded,
                           const struct requester *requester, const char *name)
{
    struct batch batch = {.search = search, .loaded = (struct loaded *)loaded, .is_dry_run = true};
    return map_dependencies(&batch, map_one(&batch, requester, name));
}

struct replay replay_start(const struct search *search, struct loaded *loaded, const char *program)
{
    struct batch batch = {.search = search, .loaded = loaded};
    struct replay replay = map_one(&batch, NULL, program);
    /* glibc only warns about a preload that it cannot load. */
    EACH (const char, preload, search->preloads)
        if (replay.library)
            map_one(&batch, replay.library, preload);
    return map_dependencies(&batch, replay);
}
