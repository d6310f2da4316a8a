#include "fixes/link_fixes.h"

#include "analysis/libraries.h"
#include "base/quote.h"
#include "base/text.h"
#include "fixes/installers.h"
#include "fixes/path_fixes.h"
#include "loader/disk.h"
#include "loader/search.h"
#include "nvidia/libraries.h"

static void add_link(const struct facts *facts, struct fix *fix, const struct file *target,
                     const char *link)
{
    list_add(&fix->commands, format("%sln -s -- %s %s", sudo_to_change(facts, link),
                                    shell_word(target->path), shell_word(link)));
}

/* The library would ask for these next. */
static void link_other_renamed_parts(const struct facts *facts, const struct failed_load *failed,
                                     const struct file *copy, struct fix *fix)
{
    const char *dir = path_dirname(copy->path);
    LIST(const char) stems = {0};
    list_add(&stems, library_stem(copy->path));
    EACH (const struct file, part, facts->model->trace->files) {
        if (!family_of(copy->path) || family_of(part->path) != family_of(copy->path) ||
            !library_is_renamed(part->path) || is_main_library(part->path) || part->problem ||
            !equal(path_dirname(part->path), dir) || list_has_text(stems, library_stem(part->path)))
            continue;
        const char *suffix = library_suffix(part->path);
        if (equal(suffix, library_suffix(copy->path)) && library_major(failed->wanted) >= 0)
            suffix = library_suffix(failed->wanted);
        const char *link = path_join(
            dir, format("%s.so%s%s", library_stem(part->path), *suffix ? "." : "", suffix));
        list_add(&stems, library_stem(part->path));
        if (!disk_file(facts->search.disk, link))
            add_link(facts, fix, part, link);
    }
}

/* Libraries look for their parts in the directory of the name that loaded them, so a link belongs
 * beside its target. The driver's libraries do not, and outside the system's directories they are
 * usually on a read-only mount. NULL if the link needs a new directory. */
static const char *existing_dir_for_link(const struct facts *facts,
                                         const struct failed_load *failed, const struct file *copy)
{
    const struct host *host = &facts->model->trace->host;
    const char *dir = path_dirname(copy->path);
    if (!library_comes_with_the_driver(copy->path))
        return dir;
    EACH (const char, system_dir, host->system_dirs)
        if (equal(disk_real_dir(facts->search.disk, system_dir), dir))
            return dir;
    const char *own = failed->requester ? path_dirname(failed->requester->file->path) : NULL;
    if (own && !is_dlopen_proxy(failed->requester->file) &&
        search_includes(&facts->search, failed->requester, own))
        return own;
    return starts_with(host->home, "/") ? NULL : dir;
}

struct fix fix_by_linking(const struct facts *facts, const struct failed_load *failed,
                          const struct file *copy)
{
    struct fix fix = {.summary = "add a link with that name"};
    const struct file *requester =
        failed->requester ? failed->requester->file : facts->search.program;
    const char *name = expand_tokens(&facts->search, requester, failed->wanted);
    if (contains(failed->wanted, "/")) {
        add_link(facts, &fix, copy, path_join(facts->search.cwd, name));
        return fix;
    }
    const char *dir = existing_dir_for_link(facts, failed, copy);
    if (!dir) {
        dir = path_join(facts->model->trace->host.home, ".local/lib/nvidia");
        list_add(&fix.commands, format("mkdir -p -- %s", shell_word(dir)));
    }
    add_link(facts, &fix, copy, path_join(dir, name));
    if (library_is_renamed(copy->path)) {
        link_other_renamed_parts(facts, failed, copy, &fix);
        if (fix.commands.count > 1)
            fix.summary = "add links with the original names, for its other parts too";
    }
    /* A new link is not in ld.so.cache, so its directory has to be searched directly. */
    if (!search_includes(&facts->search, failed->requester, dir))
        add_dir_to_fix(facts, &fix, dir);
    return fix;
}
