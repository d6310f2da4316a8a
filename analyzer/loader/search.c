#include "loader/search.h"

#include <string.h>

#include "base/arena.h"
#include "base/text.h"

const char *soname_of(const struct file *file)
{
    return or_else(file->soname, path_name(file->path));
}

const char *disk_real_folder(const struct disk *disk, const char *path)
{
    const struct folder *folder = table_get(&disk->folders, path);
    return folder && folder->real ? folder->real : path;
}

bool disk_lacks_folder(const struct disk *disk, const char *path)
{
    const struct folder *folder = table_get(&disk->folders, path);
    return folder && !folder->real;
}

struct file *disk_file(const struct disk *disk, const char *path)
{
    const char *folder = disk_real_folder(disk, path_folder(path_join(NULL, path)));
    return table_get(&disk->files, path_join(folder, path_name(path)));
}

static const char *expand_origin(const char *entry, const struct file *owner)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; owner && i < COUNT_OF(spellings); i++) {
        const char *at = strstr(entry, spellings[i]);
        if (at)
            return format("%.*s%s%s", (int)(at - entry), entry, path_folder(owner->path),
                          at + strlen(spellings[i]));
    }
    return entry;
}

struct list search_path_folders(const char *search_path, const struct file *owner, const char *cwd)
{
    struct list folders = {0};
    struct list entries = split(search_path, ":;");
    /* An empty entry means the working folder, which is what joining it gives. */
    EACH (const char, entry, entries)
        list_add(&folders, path_join(or_else(cwd, "/"), expand_origin(entry, owner)));
    return folders;
}

static void add_places(struct list *places, enum place_kind kind, struct list folders)
{
    EACH (const char, folder, folders)
        list_add(places, NEW(struct place, kind, folder));
}

static void add_rpath(struct list *places, const struct search *search, const struct file *file)
{
    if (file && !file->runpath)
        add_places(places, BY_RPATH, search_path_folders(file->rpath, file, search->cwd));
}

struct list search_places(const struct search *search, const struct asker *asker)
{
    struct list places = {0};
    const struct file *file = asker ? asker->file : search->program;
    if (!file || !file->runpath) {
        for (const struct asker *link = asker; link; link = link->needed_by)
            if (link->file != search->program)
                add_rpath(&places, search, link->file);
        add_rpath(&places, search, search->program);
    }
    add_places(&places, BY_LIBRARY_PATH,
               search_path_folders(search->library_path, search->program, search->cwd));
    if (file)
        add_places(&places, BY_RUNPATH, search_path_folders(file->runpath, file, search->cwd));
    list_add(&places, NEW(struct place, BY_CACHE, NULL));
    if (!file || !file->no_default_folders)
        add_places(&places, BY_SYSTEM_FOLDER, search->disk->system_folders);
    return places;
}

bool search_includes(const struct search *search, const struct asker *asker, const char *folder)
{
    struct list places = search_places(search, asker);
    EACH (const struct place, place, places)
        if (place->folder && equal(disk_real_folder(search->disk, place->folder), folder))
            return true;
    return false;
}

struct found search_find(const struct search *search, const struct asker *asker, const char *name)
{
    if (strchr(name, '/')) {
        const char *path = expand_origin(name, asker ? asker->file : search->program);
        return (struct found){disk_file(search->disk, path_join(search->cwd, path)), BY_PATH};
    }
    struct list places = search_places(search, asker);
    EACH (const struct place, place, places) {
        const char *path =
            place->folder ? path_join(place->folder, name) : table_get(&search->disk->cache, name);
        const struct file *file = path ? disk_file(search->disk, path) : NULL;
        if (file && !file->passed_over)
            return (struct found){file, place->kind};
    }
    return (struct found){0};
}

static void add_names(struct loaded *loaded, const struct asker *asker, const char *name)
{
    const char *names[] = {name, asker->file->soname, asker->file->real};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && !table_get(&loaded->by_name, names[i]))
            table_set(&loaded->by_name, names[i], asker);
}

void loaded_add(struct loaded *loaded, const struct asker *asker, const char *name)
{
    list_add(&loaded->askers, asker);
    add_names(loaded, asker, name);
}

static const struct asker *find_loaded(const struct loaded *old, const struct loaded *batch,
                                       const char *name)
{
    const struct asker *asker = name ? table_get(&old->by_name, name) : NULL;
    return asker || !name ? asker : table_get(&batch->by_name, name);
}

/* Maps one library into the batch, unless it is loaded already. */
static struct replay map_one(const struct search *search, const struct loaded *loaded,
                             struct loaded *batch, const struct asker *asker, const char *name)
{
    const struct asker *known = find_loaded(loaded, batch, name);
    const struct file *file = known ? NULL : search_find(search, asker, name).file;
    if (!known && (!file || file->problem))
        return (struct replay){.failed_name = name, .failed_asker = asker, .unusable = file};
    if (!known)
        known = find_loaded(loaded, batch, file->real);
    if (!known) {
        known = NEW(struct asker, file, batch->askers.count ? asker : NULL);
        loaded_add(batch, known, name);
    }
    return (struct replay){.library = known};
}

struct replay search_replay(const struct search *search, struct loaded *loaded,
                            const struct asker *asker, const char *name)
{
    struct loaded batch = {0};
    struct replay replay = map_one(search, loaded, &batch, asker, name);
    /* Breadth first, as glibc goes: it decides whose search path a shared dependency uses. */
    EACH (const struct asker, library, batch.askers) {
        EACH (const char, needed, library->file->needed) {
            struct replay dependency = map_one(search, loaded, &batch, library, needed);
            if (!dependency.library)
                return dependency;
        }
    }
    EACH (const struct asker, library, batch.askers)
        loaded_add(loaded, library, NULL);
    if (replay.library)
        add_names(loaded, replay.library, name);
    return replay;
}

const char *load_error_subject(const char *error)
{
    const char *end = error ? strstr(error, ": ") : NULL;
    return end ? text_slice(error, (size_t)(end - error)) : NULL;
}
