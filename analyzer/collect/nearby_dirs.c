#include "collect/nearby_dirs.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "collect/install_dirs.h"
#include "loader/path_typos.h"
#include "os/fs.h"

enum { MAX_CORRECTED_PATHS = 16, MAX_SUBDIRS = 64 };

static const char LIBRARY_DIRS[] = "lib lib64 libs";

/* Installations are often siblings: cuda/12.8 and cudnn/9.10 on a cluster, or
 * /usr/local/cuda-12.8. */
static void add_sibling_installations(LIST(const char) *dirs, const char *path)
{
    for (; strlen(path) > 1 && strchr(path, '/'); path = path_dirname(path)) {
        const char *name = path_basename(path);
        if (!strncasecmp(name, "cuda", strlen("cuda")) ||
            !strncasecmp(name, "cudnn", strlen("cudnn")))
            add_installations_under(dirs, path_dirname(path));
        if (is_one_of(name, "site-packages dist-packages"))
            add_site_packages_dirs(dirs, path);
        if (equal(name, "nvidia"))
            add_matching(dirs, path, "*/lib");
    }
}

static void add_subdirs(LIST(const char) *dirs, const char *dir)
{
    LIST(const char) subdirs = subdirs_of(dir);
    if (subdirs.count <= MAX_SUBDIRS)
        list_add_all(dirs, subdirs);
}

void add_dirs_near(LIST(const char) *dirs, const char *path)
{
    const char *dir = path_dirname(path);
    const char *parent = path_dirname(dir);
    if (is_one_of(parent, "/ /usr /usr/lib /lib"))
        return;
    list_add(dirs, dir);
    add_subdirs(dirs, dir);
    add_sibling_installations(dirs, dir);
    if (!is_one_of(path_basename(dir), "bin libexec") &&
        !is_one_of(path_basename(dir), LIBRARY_DIRS))
        return;
    add_prefix_dirs(dirs, parent);
    add_subdirs(dirs, path_join(parent, "lib"));
}

/* Replaces each path component that does not exist by the existing names that are spelled like
 * it. */
static LIST(const char) corrected_paths(const char *dir)
{
    LIST(const char) paths = {0};
    LIST(const char) components = split(dir + 1, "/");
    list_add(&paths, "/");
    EACH (const char, component, components) {
        LIST(const char) matches = {0};
        EACH (const char, path, paths) {
            bool is_there = exists(path_join(path, component));
            LIST(const char) names = is_there ? EMPTY_LIST : names_in(path);
            list_add(&matches, is_there ? path_join(path, component) : NULL);
            EACH (const char, name, names)
                if (matches.count < MAX_CORRECTED_PATHS && is_near_miss(component, name))
                    list_add(&matches, path_join(path, name));
        }
        paths = matches;
    }
    return paths;
}

void add_corrected_dirs(LIST(const char) *dirs, const char *dir)
{
    LIST(const char) corrections = *dir == '/' ? corrected_paths(dir) : EMPTY_LIST;
    EACH (const char, path, corrections) {
        list_add(dirs, is_dir(path) ? path : path_dirname(path));
        add_prefix_dirs(dirs, path);
        if (is_one_of(path_basename(path), "bin include stubs lib lib64")) {
            list_add(dirs, equal(path_basename(path), "stubs") ? path_dirname(path) : NULL);
            add_prefix_dirs(dirs, path_dirname(path));
        }
    }
    /* If the named lib or lib64 does not exist, the prefix may use another layout. */
    if (!corrections.count && is_one_of(path_basename(dir), LIBRARY_DIRS))
        add_prefix_dirs(dirs, path_dirname(dir));
    add_sibling_installations(dirs, dir);
}

/* Expands a leading ~ or $NAME, as the shell would have if it had not been quoted. */
static const char *expanded(const char *entry)
{
    const char *rest = strchrnul(entry, '/');
    const char *head = text_slice(entry, (size_t)(rest - entry));
    const char *name = head + strspn(head, "${(");
    const char *value = equal(head, "~") ? getenv("HOME")
                        : *head == '$'   ? getenv(text_slice(name, strcspn(name, "})")))
                                         : NULL;
    return value ? format("%s%s", value, rest) : entry;
}

void add_corrected_library_path(LIST(const char) *dirs, const char *library_path, const char *cwd)
{
    LIST(const char) entries = split(library_path, ":;");
    EACH (const char, entry, entries) {
        LIST(const char) interpretations = readings_of_entry(entry);
        EACH (const char, interpretation, interpretations) {
            add_corrected_dirs(dirs, path_join(cwd, expanded(interpretation)));
            if (*interpretation != '/')
                add_corrected_dirs(dirs, path_join("/", interpretation));
        }
    }
}
