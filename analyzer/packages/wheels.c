#include "packages/wheels.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "os/fs.h"
#include "packages/conda.h"
#include "packages/markers.h"
#include "packages/requirements.h"

enum { MOST_REQUIREMENTS = 2000, MOST_EXTRAS_FOLLOWED = 100 };

static struct list info_folders_in(const char *folder)
{
    /* System folders are long to list and hold no wheels. What Debian's Python has is dpkg's, and
     * what uv's cache has is not installed. */
    bool holds_none =
        contains(path_name(folder), "-linux-gnu") ||
        is_one_of(folder, "/ /usr /usr/lib /usr/lib64 /usr/bin /usr/lib/python3/dist-packages") ||
        starts_with(path_name(path_folder(folder)), "archive-v");
    return holds_none ? (struct list){0} : paths_matching(folder, "*.dist-info");
}

/* NULL if it belongs to another installer, which knows the package by a name of its own. */
static struct installed *add_wheel(struct claims *claims, const char *info_folder)
{
    const char *name = path_name(info_folder);
    struct list words = split(text_slice(name, strlen(name) - strlen(".dist-info")), "-");
    const char *record = path_join(info_folder, "RECORD");
    const char *installer = read_file(path_join(info_folder, "INSTALLER"), NULL);
    if (words.count < 2 || starts_with(installer, "conda") || starts_with(installer, "rpm") ||
        starts_with(installer, "debian") || conda_wrote(claims, record))
        return NULL;
    const char *version = words.items[--words.count];
    struct package package = {.name = wheel_name(join(words, "-")),
                              .version = version,
                              .installer = starts_with(installer, "uv") ? "uv" : "pip",
                              .root = path_folder(info_folder)};
    return claims_add_package(claims, package, info_folder, record);
}

/* Records list up to 100,000 files. Jumping between library names skips nearly all of them. */
static struct list rows_with_libraries(const char *text)
{
    struct list rows = {0};
    for (const char *at = text; at && (at = strstr(at, ".so"));) {
        const char *before = memrchr(text, '\n', (size_t)(at - text));
        const char *row = before ? before + 1 : text;
        at = strchrnul(at, '\n');
        list_add(&rows, text_slice(row, (size_t)(at - row)));
    }
    return rows;
}

/* A row is "path,hash,size"; a path with a comma in it is quoted. */
static void add_row(struct claims *claims, struct installed *wheel, char *row)
{
    char *size = strrchr(row, ',');
    char *hash = size ? memrchr(row, ',', (size_t)(size - row)) : NULL;
    if (!hash)
        return;
    bool is_quoted = *row == '"' && hash - row >= 2;
    hash[is_quoted ? -1 : 0] = '\0';
    *size++ = '\0';
    struct claim *claim = claims_add(claims, wheel, row + is_quoted);
    claim->size = *size >= '0' && *size <= '9' ? strtoll(size, NULL, 10) : -1;
    claim->sha256 = starts_with(hash + 1, "sha256=") ? hash + strlen(",sha256=") : NULL;
}

void read_wheels_with_libraries(struct claims *claims, const char *folder)
{
    struct list info_folders = info_folders_in(folder);
    EACH (const char, info_folder, info_folders) {
        struct list rows = rows_with_libraries(read_file(path_join(info_folder, "RECORD"), NULL));
        struct installed *wheel = rows.count ? add_wheel(claims, info_folder) : NULL;
        for (size_t i = 0; wheel && i < rows.count; i++)
            add_row(claims, wheel, rows.items[i]);
    }
}

void read_remaining_wheels(struct claims *claims, const char *folder)
{
    struct list info_folders = info_folders_in(folder);
    EACH (const char, info_folder, info_folders)
        if (!table_get(&claims->by_source, info_folder))
            add_wheel(claims, info_folder);
}

static struct list requirements_of(struct installed *wheel)
{
    static const char KEY[] = "Requires-Dist:";
    if (wheel->has_requirements)
        return wheel->requirements;
    wheel->has_requirements = true;
    /* The headers end at an empty line, and the description that follows may quote some. */
    for (const char *line = read_file(path_join(wheel->source, "METADATA"), NULL);
         line && !strchr("\r\n", *line) && wheel->requirements.count < MOST_REQUIREMENTS;) {
        if (strncasecmp(line, KEY, strlen(KEY)) == 0) {
            const char *value = line + strlen(KEY);
            list_add(&wheel->requirements,
                     parse_wheel_requirement(text_slice(value, strcspn(value, "\r\n"))));
        }
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    return wheel->requirements;
}

static bool applies(const struct requirement *requirement, const struct installed *wheel,
                    const char *extra)
{
    if (!requirement->marker)
        return true;
    /* As in lib/python3.11/site-packages. */
    const char *folder = path_name(path_folder(wheel->package.root));
    const char *version = starts_with(folder, "python") ? folder + strlen("python") : NULL;
    const char *python = version_part(version, 1) >= 0 ? version : NULL;
    return marker_holds(requirement->marker, (struct marker_setting){python, extra});
}

bool wheel_requires_cuda(struct installed *wheel)
{
    struct list requirements = requirements_of(wheel);
    EACH (const struct requirement, requirement, requirements)
        if (is_cuda_package(requirement->name) && applies(requirement, wheel, NULL))
            return true;
    return false;
}

static void add_brought_by_extra(struct list *requirements, struct installed *provider,
                                 const char *extra)
{
    struct list offered = requirements_of(provider);
    EACH (const struct requirement, requirement, offered)
        if (applies(requirement, provider, extra) && !applies(requirement, provider, ""))
            list_add(requirements, requirement);
}

/* PyTorch pins NVIDIA's wheels only through the extras of cuda-toolkit. */
static struct list texts_with_extras(const struct claims *claims, const struct installed *wheel,
                                     struct list requirements)
{
    struct list texts = {0};
    struct list followed = {0};
    EACH (const struct requirement, requirement, requirements) {
        if (!equal(requirement->name, wheel->package.name))
            keep_requirement(&texts, requirement);
        struct installed *provider =
            requirement->extras.count
                ? claims_newest(claims, wheel->package.root, requirement->name)
                : NULL;
        EACH (const char, extra, requirement->extras) {
            if (!provider || followed.count == MOST_EXTRAS_FOLLOWED)
                break;
            const char *key = format("%s[%s]", requirement->name, extra);
            if (list_has_text(followed, key))
                continue;
            list_add(&followed, key);
            add_brought_by_extra(&requirements, provider, extra);
        }
    }
    return texts;
}

void describe_wheel_requirements(const struct claims *claims, struct installed *wheel)
{
    struct list all = requirements_of(wheel);
    struct list required = {0};
    struct list optional = {0};
    EACH (const struct requirement, requirement, all)
        if (applies(requirement, wheel, NULL))
            list_add(applies(requirement, wheel, "") ? &required : &optional, requirement);
    wheel->package.requires = texts_with_extras(claims, wheel, required);
    wheel->package.optional = texts_with_extras(claims, wheel, optional);
}
