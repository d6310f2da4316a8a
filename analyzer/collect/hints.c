#include "collect/hints.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "collect/install_dirs.h"
#include "loader/path_typos.h"
#include "os/fs.h"

enum { MOST_MENDED_PATHS = 16, MOST_SUBFOLDERS = 64 };

static const char LIBRARY_FOLDERS[] = "lib lib64 libs";

/* A cluster keeps cuda/12.8 and cudnn/9.10 side by side, as /usr/local keeps cuda-12.8. */
static void add_installations_beside(struct list *folders, const char *path)
{
    for (; strlen(path) > 1 && strchr(path, '/'); path = path_folder(path)) {
        const char *name = path_name(path);
        if (!strncasecmp(name, "cuda", strlen("cuda")) ||
            !strncasecmp(name, "cudnn", strlen("cudnn")))
            add_installations_under(folders, path_folder(path));
        if (is_one_of(name, "site-packages dist-packages"))
            add_site_packages_places(folders, path);
        if (equal(name, "nvidia"))
            add_matching(folders, path, "*/lib");
    }
}

static void add_subfolders(struct list *folders, const char *folder)
{
    struct list subfolders = subfolders_of(folder);
    if (subfolders.count <= MOST_SUBFOLDERS)
        list_add_all(folders, subfolders);
}

void add_places_near(struct list *folders, const char *path)
{
    const char *folder = path_folder(path);
    const char *above = path_folder(folder);
    if (is_one_of(above, "/ /usr /usr/lib /lib"))
        return;
    list_add(folders, folder);
    add_subfolders(folders, folder);
    add_installations_beside(folders, folder);
    if (!is_one_of(path_name(folder), "bin libexec") &&
        !is_one_of(path_name(folder), LIBRARY_FOLDERS))
        return;
    add_prefix_places(folders, above);
    add_subfolders(folders, path_join(above, "lib"));
}

/* Replaces each step that does not exist by those beside it that are spelled nearly alike. */
static struct list mended_paths(const char *folder)
{
    struct list paths = {0};
    struct list steps = split(folder + 1, "/");
    list_add(&paths, "/");
    EACH (const char, step, steps) {
        struct list deeper = {0};
        EACH (const char, path, paths) {
            bool is_there = exists(path_join(path, step));
            struct list names = is_there ? (struct list){0} : names_in(path);
            list_add(&deeper, is_there ? path_join(path, step) : NULL);
            EACH (const char, name, names)
                if (deeper.count < MOST_MENDED_PATHS && is_near_miss(step, name))
                    list_add(&deeper, path_join(path, name));
        }
        paths = deeper;
    }
    return paths;
}

void add_places_meant_by(struct list *folders, const char *folder)
{
    struct list meanings = *folder == '/' ? mended_paths(folder) : (struct list){0};
    EACH (const char, path, meanings) {
        list_add(folders, is_folder(path) ? path : path_folder(path));
        add_prefix_places(folders, path);
        if (is_one_of(path_name(path), "bin include stubs lib lib64")) {
            list_add(folders, equal(path_name(path), "stubs") ? path_folder(path) : NULL);
            add_prefix_places(folders, path_folder(path));
        }
    }
    /* A prefix that lacks the lib or lib64 that was named may keep its libraries in another way. */
    if (!meanings.count && is_one_of(path_name(folder), LIBRARY_FOLDERS))
        add_prefix_places(folders, path_folder(folder));
    add_installations_beside(folders, folder);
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

void add_places_meant_by_variable(struct list *folders, const char *library_path, const char *cwd)
{
    struct list entries = split(library_path, ":;");
    EACH (const char, entry, entries) {
        struct list readings = readings_of_entry(entry);
        EACH (const char, reading, readings) {
            add_places_meant_by(folders, path_join(cwd, expanded(reading)));
            if (*reading != '/')
                add_places_meant_by(folders, path_join("/", reading));
        }
    }
}
