#include "loader/path_typos.h"

#include <string.h>

#include "base/edit_distance.h"
#include "base/text.h"

enum { COMPONENT_MAX_LEN = 64, MIN_LEN_FOR_TWO_EDITS = 6 };

static const char *without_numbers(const char *text)
{
    return join(split(text, "0123456789.-_"), "");
}

bool is_near_miss(const char *typed, const char *real)
{
    if (strlen(typed) > COMPONENT_MAX_LEN || strlen(real) > COMPONENT_MAX_LEN)
        return false;
    if (equal(without_numbers(typed), without_numbers(real)))
        return true;
    return strlen(typed) > 2 && edit_distance(typed, real, SWAP_IS_ONE_EDIT) <=
                                    (strlen(typed) < MIN_LEN_FOR_TWO_EDITS ? 1 : 2);
}

LIST(const char) readings_of_entry(const char *entry)
{
    LIST(const char) readings = {0};
    LIST(const char) parts = split(entry, " \t\r\n,\"'");
    list_add(&readings, *entry ? entry : NULL);
    EACH (const char, part, parts)
        list_add_text_once(&readings, *part ? part : NULL);
    return readings;
}

/* Whether the paths differ in exactly one component, by a likely typo. */
static bool is_misspelling(const char *path, const char *dir)
{
    LIST(const char) typed = split(path, "/");
    LIST(const char) real = split(dir, "/");
    size_t cost = 0;
    for (size_t i = 0; i < typed.count && typed.count == real.count; i++)
        if (!equal(typed.items[i], real.items[i]))
            cost += is_near_miss(typed.items[i], real.items[i]) ? 1 : 2;
    return cost == 1;
}

static const char *typo_in_reading(const char *entry, const char *cwd, const char *dir)
{
    const char *path = path_join(cwd, entry);
    const char *after_first_component = path_join(NULL, strchrnul(entry, '/'));
    if (strchr("~$", *entry) && strlen(after_first_component) > 1 &&
        ends_with(dir, after_first_component))
        return format("the loader does not expand %.*s", (int)strcspn(entry, "/"), entry);
    if (*entry != '/' && equal(path_join("/", entry), dir))
        return "the leading / is missing";
    if (*entry != '/' && (equal(path, dir) || ends_with(dir, path_join("/", entry))))
        return "it is relative, so it depends on the program's working directory";
    if (equal(path_dirname(path), dir) && contains(path_basename(path), ".so"))
        return "it is a file, not a directory";
    if (equal(path, path_dirname(dir)) && starts_with(path_basename(dir), "lib"))
        return format("%s/ is missing from its end, and subdirectories are not searched",
                      path_basename(dir));
    if (equal(path_dirname(path), path_dirname(dir)) &&
        is_one_of(path_basename(path), "bin include"))
        return format("the libraries are in %s/, next to it", path_basename(dir));
    return NULL;
}

const char *typo_in_entry(const char *entry, const char *cwd, const char *dir, bool is_absent)
{
    LIST(const char) readings = readings_of_entry(entry);
    EACH (const char, reading, readings) {
        const char *typo = typo_in_reading(reading, cwd, dir);
        if (typo)
            return typo;
        if (reading != entry && equal(path_join(cwd, reading), dir))
            return "the loader splits only at colons, and keeps quotes, spaces and commas";
    }
    return is_absent && is_misspelling(path_join(cwd, entry), dir) ? "there is no such directory"
                                                                   : NULL;
}
