#include "analysis/unmet_imports.h"

#include "analysis/owners.h"
#include "base/arena.h"
#include "base/demangle.h"
#include "base/requirements.h"
#include "base/text.h"
#include "fixes/shadowing.h"
#include "fixes/upgrades.h"

static const struct symbol *symbol_record(const struct inquiry *inquiry, const struct file *needer,
                                          const char *name)
{
    EACH (const struct symbol, symbol, inquiry->model->trace->symbols)
        if (equal(symbol->needer, needer->real) && (!name || equal(symbol->name, name)))
            return symbol;
    return NULL;
}

/* Where the symbol's name tells nothing: the one library that its needer has of its own, or the
 * one that the package records cast doubt on. */
static const struct file *likely_library(const struct inquiry *inquiry, const struct file *needer,
                                         const struct loaded *loaded)
{
    struct list libraries = {0};
    EACH (const char, name, needer->needed) {
        const struct file *file = loaded_file(loaded, name);
        if (!file || library_is_glibcs(name) ||
            is_one_of(library_stem(name), "libstdc++ libgcc_s libgomp libz") || is_go_between(file))
            continue;
        if (file->rivals.count ||
            unmet_requirement(owner_of(inquiry, needer), owner_of(inquiry, file)))
            return file;
        list_add(&libraries, file);
    }
    /* NVIDIA's names do tell, so any other name is not one of theirs. */
    const struct file *only = libraries.count == 1 ? libraries.items[0] : NULL;
    return only && !family_of(only->path) ? only : NULL;
}

static struct lack lack_of_symbol(const struct inquiry *inquiry, const struct asker *needer,
                                  const struct symbol *record, const struct loaded *loaded)
{
    return (struct lack){.needer = needer,
                         .symbol = record->name,
                         .version = record->version,
                         .record = record,
                         .library = record->expected_in
                                        ? loaded_file(loaded, record->expected_in)
                                        : likely_library(inquiry, needer->file, loaded)};
}

static struct lack lack_of_misfit(const struct misfit *misfit)
{
    return (struct lack){.needer = misfit->needer,
                         .library = misfit->library,
                         .symbol = misfit->gap->symbol,
                         .version = misfit->gap->version};
}

/* In the loader's order: it checks every version before it binds any symbol. */
static struct lack lack_in_replay(const struct inquiry *inquiry, struct replay replay,
                                  const struct loaded *loaded)
{
    EACH (const struct misfit, misfit, replay.misfits)
        if (!misfit->gap->symbol)
            return lack_of_misfit(misfit);
    if (replay.misfits.count)
        return lack_of_misfit(list_last(&replay.misfits));
    EACH (const struct asker, asker, replay.mapped) {
        const struct symbol *record = symbol_record(inquiry, asker->file, NULL);
        if (record)
            return lack_of_symbol(inquiry, asker, record, loaded);
    }
    return (struct lack){0};
}

struct lack lack_behind(const struct inquiry *inquiry, const char *error, struct replay replay,
                        const struct loaded *loaded)
{
    if (!error)
        return lack_in_replay(inquiry, replay, loaded);
    struct link_error words = parse_link_error(error);
    const char *cwd = inquiry->search.cwd;
    const struct file *file =
        words.needer ? disk_file(inquiry->search.disk, path_join(cwd, words.needer)) : NULL;
    if (!file || !inquiry->model->trace->host.symbols_compared)
        return (struct lack){0};
    const struct asker *needer = table_get(&loaded->by_name, identity_of_file(file));
    needer = needer ? needer : NEW(struct asker, file, NULL);
    const struct symbol *record = words.symbol ? symbol_record(inquiry, file, words.symbol) : NULL;
    if (record)
        return lack_of_symbol(inquiry, needer, record, loaded);
    return (struct lack){
        .needer = needer,
        .symbol = words.symbol,
        .version = words.version,
        .library =
            words.library ? disk_file(inquiry->search.disk, path_join(cwd, words.library)) : NULL};
}

struct lack lack_at_death(const struct inquiry *inquiry)
{
    struct loaded loaded = loaded_before(inquiry->process, INT64_MAX);
    struct lack only = {0};
    EACH (const struct asker, asker, loaded.askers) {
        const struct symbol *record = symbol_record(inquiry, asker->file, NULL);
        struct lack lack =
            record ? lack_of_symbol(inquiry, asker, record, &loaded) : (struct lack){0};
        if (record && only.needer && (!lack.library || lack.library != only.library))
            return (struct lack){0};
        if (record)
            only = lack;
    }
    return only;
}

static bool would_do(const struct inquiry *inquiry, const struct lack *lack,
                     const struct file *file)
{
    const struct file *needer = lack->needer->file;
    if (!is_usable_copy(file) || !equal(soname_of(file), soname_of(lack->library)) ||
        is_same_file(file, lack->library) || disk_gap(inquiry->search.disk, needer, file) ||
        (needer->cuda_major && file->cuda_major && needer->cuda_major != file->cuda_major))
        return false;
    if (lack->floor)
        return file->version && compare_versions(file->version, lack->floor, FLOOR_PARTS) >= 0;
    return !lack->record || list_has_text(lack->record->defined_in, file->real);
}

static int merit_of(const struct inquiry *inquiry, const struct lack *lack, const struct file *file)
{
    const char *needers_root = lack->needer->file->package_root;
    return (needers_root && equal(file->package_root, needers_root)) * 8 +
           is_in_environment(inquiry, file->package_root) * 4 +
           search_includes(&inquiry->search, lack->needer, path_folder(file->path)) * 2 +
           equal(table_get(&inquiry->search.disk->cache, soname_of(file)),
                 path_join(path_folder(file->path), soname_of(file)));
}

struct list better_copies(const struct inquiry *inquiry, const struct lack *lack)
{
    enum { HIGHEST_MERIT = 15 };
    struct list by_merit[HIGHEST_MERIT + 1] = {0};
    struct list copies = {0};
    /* No other glibc can be mixed with the one that is running. */
    if (library_is_glibcs(soname_of(lack->library)))
        return copies;
    EACH (const struct file, file, inquiry->model->trace->files)
        if (equal(path_name(file->path), soname_of(file)) && would_do(inquiry, lack, file))
            list_add(&by_merit[merit_of(inquiry, lack, file)], file);
    for (int merit = HIGHEST_MERIT; merit >= 0; merit--)
        list_add_all(&copies, by_merit[merit]);
    return copies;
}

static const char *describe_lack(const struct lack *lack)
{
    if (lack->floor)
        return format("%d.%d or newer", version_part(lack->floor, 0),
                      version_part(lack->floor, 1) > 0 ? version_part(lack->floor, 1) : 0);
    return lack->symbol ? demangled(lack->symbol)
                        : format("version %s", or_else(lack->version, "?"));
}

/* Other libraries also drop symbols. */
static bool is_surely_older(const struct lack *lack)
{
    return lack->version || family_of(lack->library->path);
}

struct finding *report_lack(struct inquiry *inquiry, const struct lack *lack,
                            const struct need *need, enum severity severity, struct moment moment)
{
    struct list better = better_copies(inquiry, lack);
    const struct file *library = lack->library;
    const char *who = lack->requirer ? lack->requirer : name_of_asker(inquiry, lack->needer);
    const char *name = title_of(library);
    const char *version = or_else(lack->loaded_version, library->version);
    const char *which = version ? format("%s %s", name, version) : name;
    const char *shortfall =
        lack->floor ? format("%s asks for %s %s, but", who, name, describe_lack(lack))
                    : format("%s needs %s, which %s lacks", who, describe_lack(lack), which);
    const char *summary =
        lack->floor ? format(better.count ? "%s %s was loaded instead of the copy that would do"
                                          : "%s only %s is installed",
                             shortfall, or_else(version, "an older one"))
        : better.count
            ? format("the wrong copy of %s was loaded: %s needs %s, which it lacks", name, who,
                     describe_lack(lack))
            : format("%s: it is %s", shortfall,
                     is_surely_older(lack) ? "too old" : "another release, as a rule an older one");
    struct finding *finding = add_finding(
        inquiry, better.count ? "library-shadowed" : "library-too-old", severity, moment, summary);
    finding->library = soname_of(library);
    finding->suspect = (struct suspect){.file = library, .floor = lack->floor};
    if (lack->needer->file != library)
        add_evidence(finding, "needed by", describe_file(lack->needer->file));
    add_evidence(finding, "requires", lack->requirement);
    if (better.count)
        explain_shadowing(inquiry, finding,
                          (struct shadowing){library, better, lack->needer, need});
    else
        explain_age(inquiry, finding, lack);
    return finding;
}
