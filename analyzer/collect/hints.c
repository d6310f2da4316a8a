#include "collect/hints.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "collect/install_dirs.h"
#include "loader/path_typos.h"
#include "os/fs.h"

enum { MAX_MENDED_PATHS = 16, MAX_SUBDIRS = 64 };

static const char LIBRARY_DIRS[] = "lib lib64 libs";

/* A cluster keeps cuda/12.8 and cudnn/9.10 side by side, as /usr/local keeps cuda-12.8. */
static void add_installations_beside(struct list *dirs, const char *path)
{
    for (; strlen(path) > 1 && strchr(path, '/'); path = path_dirname(path)) {
        const char *name = path_basename(path);
        if (!strncasecmp(name, "cuda", strlen("cuda")) ||
            !strncasecmp(name, "cudnn", strlen("cudnn")))
            add_installations_under(dirs, path_dirname(path));
        if (is_one_of(name, "site-packages dist-packages"))
            add_site_packages_places(dirs, path);
        if (equal(name, "nvidia"))
            add_matching(dirs, path, "*/lib");
    }
}

static void add_subdirs(struct list *dirs, const char *dir)
{
    struct list subdirs = subdirs_of(dir);
    if (subdirs.count <= MAX_SUBDIRS)
        list_add_all(dirs, subdirs);
}

void add_places_near(struct list *dirs, const char *path)
{
    const char *dir = path_dirname(path);
    const char *above = path_dirname(dir);
    if (is_one_of(above, "/ /usr /usr/lib /lib"))
        return;
    list_add(dirs, dir);
    add_subdirs(dirs, dir);
    add_installations_beside(dirs, dir);
    if (!is_one_of(path_basename(dir), "bin libexec") &&
        !is_one_of(path_basename(dir), LIBRARY_DIRS))
        return;
    add_prefix_places(dirs, above);
    add_subdirs(dirs, path_join(above, "lib"));
}

/* Replaces each step that does not exist by those beside it that are spelled nearly alike. */
static struct list mended_paths(const char *dir)
{
    struct list paths = {0};
    struct list steps = split(dir + 1, "/");
    list_add(&paths, "/");
    EACH (const char, step, steps) {
        struct list deeper = {0};
        EACH (const char, path, paths) {
            bool is_there = exists(path_join(path, step));
            struct list names = is_there ? (struct list){0} : names_in(path);
            list_add(&deeper, is_there ? path_join(path, step) : NULL);
            EACH (const char, name, names)
                if (deeper.count < MAX_MENDED_PATHS && is_near_miss(step, name))
                    list_add(&deeper, path_join(path, name));
        }
        paths = deeper;
    }
    return paths;
}

void add_places_meant_by(struct list *dirs, const char *dir)
{
    struct list meanings = *dir == '/' ? mended_paths(dir) : (struct list){0};
    EACH (const char, path, meanings) {
        list_add(dirs, is_dir(path) ? path : path_dirname(path));
        add_prefix_places(dirs, path);
        if (is_one_of(path_basename(path), "bin include stubs lib lib64")) {
            list_add(dirs, equal(path_basename(path), "stubs") ? path_dirname(path) : NULL);
            add_prefix_places(dirs, path_dirname(path));
        }
    }
    /* A prefix that lacks the lib or lib64 that was named may keep its libraries in another way. */
    if (!meanings.count && is_one_of(path_basename(dir), LIBRARY_DIRS))
        add_prefix_places(dirs, path_dirname(dir));
    add_installations_beside(dirs, dir);
}

/* What the shell would have made of ~ or $NAME at the start, had it not been quoted. */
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

void add_places_meant_by_variable(struct list *dirs, const char *library_path, const char *cwd)
{
    struct list entries = split(library_path, ":;");
    EACH (const char, entry, entries) {
        struct list readings = readings_of_entry(entry);
        EACH (const char, reading, readings) {
            add_places_meant_by(dirs, path_join(cwd, expanded(reading)));
            if (*reading != '/')
                add_places_meant_by(dirs, path_join("/", reading));
        }
    }
}
