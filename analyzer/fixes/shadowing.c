#include "fixes/shadowing.h"

#include "base/arena.h"
#include "base/text.h"
#include "fixes/path_fixes.h"

static bool are_kin(const struct file *a, const struct file *b)
{
    return family_of(a->path) && family_of(a->path) == family_of(b->path);
}

struct list copies_behind(const struct inquiry *inquiry, const struct asker *asker,
                          const struct file *file)
{
    struct list candidates = search_candidates(&inquiry->search, asker, soname_of(file));
    struct list copies = {0};
    EACH (const struct found, found, candidates)
        if (is_usable_copy(found->file) && !is_same_file(found->file, file))
            list_add_once(&copies, found->file);
    return copies;
}

const char *how_it_was_found(const struct inquiry *inquiry, const struct file *file,
                             const struct need *need)
{
    const struct object *object = object_of_file(inquiry->process, file);
    if (object) {
        struct provenance provenance = provenance_of(inquiry->model, inquiry->process, object);
        return describe_winning(&provenance);
    }
    for (size_t i = 0; need && i < need->replay.mapped.count; i++) {
        const struct asker *asker = need->replay.mapped.items[i];
        struct found found =
            search_find(&inquiry->search, i ? asker->needed_by : asker_of(need->load),
                        i ? path_name(file->path) : need->load->name);
        if (asker->file == file && found.file == file)
            return describe_place(found.place);
    }
    return NULL;
}

/* The library at the head of the load that brought this one in. */
static const struct file *first_cause_of(const struct object *object)
{
    const struct asker *asker = &object->asker;
    if (object->load && object->load->caller && family_of(object->load->caller->name))
        asker = &object->load->caller->asker;
    while (asker->needed_by)
        asker = asker->needed_by;
    return asker->file;
}

static const char *label_of(const struct file *file)
{
    return or_else(file->package, path_name(file->path));
}

/* Python code that loads a library by hand leaves no file of its own to name. */
static const char *label_of_loader(const struct file *file)
{
    bool is_bundled = is_one_of(file->installer, "pip uv") && !starts_with(file->package, "nvidia");
    return family_of(file->path) && !is_bundled ? "the code that loads the wrong copy"
                                                : label_of(file);
}

/* Who had it loaded before the needer's own search, which leads elsewhere, could run. */
static const struct file *earlier_loader(const struct inquiry *inquiry, struct shadowing shadowing)
{
    const struct object *object = object_of_file(inquiry->process, shadowing.loaded);
    const struct file *own =
        search_find(&inquiry->search, shadowing.needer, soname_of(shadowing.loaded)).file;
    return object && !is_same_file(own, shadowing.loaded) ? first_cause_of(object) : NULL;
}

static const char *outranking(const struct inquiry *inquiry, struct shadowing shadowing,
                              struct place winner)
{
    struct list candidates =
        search_candidates(&inquiry->search, shadowing.needer, soname_of(shadowing.loaded));
    EACH (const struct found, found, candidates) {
        if (!is_same_file(found->file, list_at(&shadowing.better, 0)))
            continue;
        if (winner.folder && equal(found->place.folder, winner.folder))
            return format("lying in a subfolder for this CPU, of %s", describe_place(winner));
        if (found->place.kind == winner.kind && found->place.owner == winner.owner)
            return format("coming earlier in %s", describe_place(winner));
        return format("%s, which comes before %s", describe_place(winner),
                      describe_place(found->place));
    }
    return describe_place(winner);
}

const char *why_it_won(const struct inquiry *inquiry, struct shadowing shadowing)
{
    const struct object *object = object_of_file(inquiry->process, shadowing.loaded);
    struct provenance provenance =
        object ? provenance_of(inquiry->model, inquiry->process, object) : (struct provenance){0};
    struct found own = search_find(&inquiry->search, shadowing.needer, soname_of(shadowing.loaded));
    const struct file *earlier = earlier_loader(inquiry, shadowing);
    if (provenance.is_preload || provenance.replay_differs)
        return describe_winning(&provenance);
    /* A part is searched for by its own library, not by whoever needs the whole. */
    if (provenance.won.place.kind != BY_PATH && provenance.asker &&
        are_kin(provenance.asker->file, shadowing.loaded) && provenance.lost.count) {
        shadowing.needer = provenance.asker;
        return outranking(inquiry, shadowing, provenance.won.place);
    }
    if (earlier && (earlier == shadowing.loaded || are_kin(earlier, shadowing.loaded)))
        return format("being loaded first, through %s",
                      or_else(describe_winning(&provenance), "a way that was not seen"));
    if (earlier)
        return format("being loaded first, for %s", label_of(earlier));
    return is_same_file(own.file, shadowing.loaded) ? outranking(inquiry, shadowing, own.place)
                                                    : NULL;
}

/* A library's parts must all give way together. */
static struct list files_to_preload(const struct inquiry *inquiry, const struct file *better)
{
    struct list files = {0};
    EACH (const struct object, object, inquiry->process->objects) {
        const struct file *part =
            disk_file(inquiry->search.disk, path_join(path_folder(better->path), object->name));
        if (part && are_kin(part, better))
            list_add_once(&files, part);
    }
    list_add_once(&files, better);
    return files;
}

struct fix fix_shadowing(const struct inquiry *inquiry, struct shadowing shadowing)
{
    const struct file *loaded = shadowing.loaded;
    const struct file *better = shadowing.better.items[0];
    struct aim aim = {.family = family_of(loaded->path),
                      .need = shadowing.need,
                      .loser = loaded,
                      .winners = shadowing.better};
    struct fix fixes[] = {
        fix_by_dropping_preload(inquiry, aim, loaded),
        fix_by_dropping_folder(inquiry, aim, path_folder(loaded->path)),
        fix_by_adding_folder(inquiry, aim, path_folder(better->path)),
        fix_by_preloading(inquiry, aim, files_to_preload(inquiry, better)),
    };
    struct fix fix = best_fix(fixes, COUNT_OF(fixes));
    EACH (const struct object, other, inquiry->process->objects)
        if (fix.confidence != CONFIDENCE_CHECKED && !are_kin(other->asker.file, better) &&
            disk_gap(inquiry->search.disk, other->asker.file, better))
            return (struct fix){
                .summary = format("no copy suits %s too: use releases that were built for the same "
                                  "%s, or run them in separate processes",
                                  label_of(other->asker.file), title_of(better))};
    const struct file *earlier = earlier_loader(inquiry, shadowing);
    bool is_by_order = earlier && !fixes[0].summary && fixes[1].confidence != CONFIDENCE_CHECKED &&
                       earlier != inquiry->search.program && shadowing.needer &&
                       !equal(label_of(earlier), label_of(shadowing.needer->file)) &&
                       !is_go_between(shadowing.needer->file);
    if (!is_by_order)
        return fix.summary ? fix : (struct fix){.summary = "have the other copy loaded first"};
    const char *reorder = format("%s %s before %s", inquiry->process->python ? "import" : "load",
                                 label_of(shadowing.needer->file), label_of_loader(earlier));
    if (fix.confidence != CONFIDENCE_CHECKED)
        return (struct fix){.summary = reorder};
    fix.summary = format("%s, or %s", reorder, fix.summary);
    return fix;
}

/* A library maps its parts from its own folder when they are first used, so the choice was made
 * as the first of them was loaded. */
static const struct object *first_part_of(const struct inquiry *inquiry, const struct file *file)
{
    struct list kin = loaded_kin_of(inquiry, file);
    EACH (const struct object, object, kin)
        if (is_same_file(object->asker.file, file) ||
            equal(path_folder(object->asker.file->path), path_folder(file->path)))
            return object;
    return NULL;
}

/* An inner line that is in no package may be the user's too. */
static bool is_same_line(const struct event *a, const struct event *b)
{
    return equal(a->path, b->path) && a->line == b->line &&
           (contains(a->inner_path, "-packages/") ||
            (equal(a->inner_path, b->inner_path) && a->inner_line == b->inner_line));
}

/* The finding's own place is the second import. */
static void add_first_import(const struct inquiry *inquiry, struct finding *finding,
                             struct shadowing shadowing)
{
    const struct object *object = first_part_of(inquiry, shadowing.loaded);
    const struct event *first = object ? place_at(inquiry->process, object->mapped) : NULL;
    const struct event *second = place_at(inquiry->process, finding->moment);
    if (object && object->was_there_already)
        add_evidence(finding, "loaded at", "some time before watching began");
    else if (first && !(second && is_same_line(first, second)))
        add_evidence(finding, "loaded at", describe_python_place(first));
}

void explain_shadowing(const struct inquiry *inquiry, struct finding *finding,
                       struct shadowing shadowing)
{
    add_evidence(finding, "loaded", describe_file(shadowing.loaded));
    add_evidence(finding, "won by", why_it_won(inquiry, shadowing));
    add_first_import(inquiry, finding, shadowing);
    add_evidence(finding, "would do", describe_file(shadowing.better.items[0]));
    finding->fix = fix_shadowing(inquiry, shadowing);
}
