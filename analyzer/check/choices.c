#include "check/choices.h"

#include <string.h>

#include "base/text.h"
#include "collect/install_dirs.h"
#include "host/host.h"
#include "host/loader_cache.h"
#include "loader/search.h"
#include "model/require_parse.h"
#include "nvidia/libraries.h"
#include "os/fs.h"

static const char *checked_stems(void)
{
    LIST(const struct family) families = checked_families();
    LIST(const char) stems = {0};
    EACH (const struct family, family, families)
        list_add(&stems, family_main_stem(family));
    return join(stems, " ");
}

/* A dangling symlink counts, since programs would try to load it too. */
static LIST(const char) copies_in(LIST(const char) dirs, const char *stems)
{
    LIST(const char) paths = {0};
    EACH (const char, dir, dirs) {
        LIST(const char) names = names_in(dir);
        EACH (const char, name, names)
            if (family_of(name) && library_major(name) >= 0 && is_one_of(library_stem(name), stems))
                list_add(&paths, path_join(dir, name));
    }
    return paths;
}

static LIST(const char) copies_on_the_search_path(const struct check *check, const char *stem)
{
    struct host host = read_host();
    struct search search = {.disk = &(struct disk){.host = &host},
                            .library_path = variable_in(check->env, "LD_LIBRARY_PATH"),
                            .cwd = check->cwd};
    LIST(const char) paths = copies_in(library_path_dirs(&search), stem);
    LIST(const char) preloads = preloads_in(variable_in(check->env, "LD_PRELOAD"));
    EACH (const char, preload, preloads)
        list_add(&paths, equal(library_stem(preload), stem) && library_major(preload) >= 0 ? preload
                                                                                           : NULL);
    size_t size = 0;
    const char *bytes = read_file("/etc/ld.so.cache", &size);
    LIST(struct cache_entry) cache = loader_cache_parse(or_else(bytes, ""), size, EMPTY_LIST);
    EACH (const struct cache_entry, entry, cache)
        if (starts_with(entry->name, stem) && equal(library_stem(entry->name), stem) &&
            library_major(entry->name) >= 0 && exists(entry->path))
            list_add(&paths, entry->path);
    list_add_all(&paths, copies_in(host.system_dirs, stem));
    return paths;
}

static LIST(const char) copies_elsewhere(const struct check *check, const char *stem)
{
    LIST(const char) dirs = {0};
    limit_listing_time(true);
    add_environment_dirs(&dirs, check->env, check->cwd);
    add_system_dirs(&dirs);
    LIST(const char) paths = copies_in(dirs, stem);
    limit_listing_time(false);
    return paths;
}

static int score_of(const char *path, const char *title, const struct check *check,
                    int64_t driver_cuda)
{
    int major = library_major(path);
    bool is_runnable = !driver_cuda || cuda_major_of_soname(path) <= driver_cuda / 1000;
    return terms_allow_major(check->require, title, major) * 2 + is_runnable;
}

/* Of libx.so.12 and libx.so.12.8.4, the shorter is the soname. In a tie the first wins. */
static const char *best_copy(LIST(const char) paths, const char *title, const struct check *check,
                             int64_t driver_cuda)
{
    const char *best = list_at(&paths, 0);
    EACH (const char, path, paths) {
        int order =
            score_of(path, title, check, driver_cuda) - score_of(best, title, check, driver_cuda);
        order = order ? order : library_major(path) - library_major(best);
        if (order > 0 || (!order && strlen(library_suffix(path)) < strlen(library_suffix(best))))
            best = path;
    }
    return best;
}

/* NVRTC from the CUDA 13 wheel does not search its own directory for its built-ins. Frameworks
 * load them first, so the check does too. */
static const char *builtins_beside(const char *path)
{
    LIST(const char) paths =
        is_in_family(path, FAMILY_NVRTC)
            ? paths_matching(path_dirname(path),
                             format("libnvrtc-builtins.so.%d.*", library_major(path)))
            : EMPTY_LIST;
    return list_at(&paths, 0);
}

struct choice choose_library(const struct sources *sources, const struct family *family,
                             const struct check *check, int64_t driver_cuda)
{
    const char *stem = family_main_stem(family);
    const char *title = family_check_title(family);
    LIST(const char) paths = copies_in(sources->dirs, stem);
    bool uses_sources = sources->is_for_a_file || copies_in(sources->dirs, checked_stems()).count;
    EACH (const char, path, sources->files)
        list_add(&paths, equal(library_stem(path), stem) ? path : NULL);
    /* A library that the environment lacks is looked for on the system only if it is required. */
    uses_sources &= paths.count || sources->is_for_a_file || !terms_name(check->require, title);
    if (!paths.count && !uses_sources)
        paths = copies_on_the_search_path(check, stem);
    const char *best = best_copy(paths, title, check, driver_cuda);
    if (best)
        return (struct choice){
            .name = uses_sources ? best : path_basename(best),
            .prerequisite = uses_sources && !sources->is_for_a_file ? builtins_beside(best) : NULL,
            .cuda_major = cuda_major_of_soname(best)};
    if (uses_sources)
        return (struct choice){0};
    return (struct choice){.elsewhere =
                               best_copy(copies_elsewhere(check, stem), title, check, driver_cuda)};
}
