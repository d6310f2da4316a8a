#include "loader/path_typos.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum { STEP_MAX_LEN = 64, SHORTEST_FOR_TWO_EDITS = 6 };

static const char *without_numbers(const char *text)
{
    return join(split(text, "0123456789.-_"), "");
}

/* Levenshtein's, where swapping two letters is one edit and case is none. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t costs[STEP_MAX_LEN + 1][STEP_MAX_LEN + 1];
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t cost = i + j;
            if (i && j) {
                bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
                bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
                size_t ways[] = {costs[i - 1][j - 1] + differ, costs[i - 1][j] + 1,
                                 costs[i][j - 1] + 1, swapped ? costs[i - 2][j - 2] + 1 : cost};
                for (size_t way = 0; way < sizeof ways / sizeof *ways; way++)
                    cost = ways[way] < cost ? ways[way] : cost;
            }
            costs[i][j] = cost;
        }
    }
    return costs[rows][columns];
}

bool is_near_miss(const char *typed, const char *real)
{
    if (strlen(typed) > STEP_MAX_LEN || strlen(real) > STEP_MAX_LEN)
        return false;
    if (equal(without_numbers(typed), without_numbers(real)))
        return true;
    return strlen(typed) > 2 &&
           edit_distance(typed, real) <= (strlen(typed) < SHORTEST_FOR_TWO_EDITS ? 1 : 2);
}

struct list readings_of_entry(const char *entry)
{
    struct list readings = {0};
    struct list parts = split(entry, " \t\r\n,\"'");
    list_add(&readings, *entry ? entry : NULL);
    EACH (const char, part, parts)
        list_add_text_once(&readings, *part ? part : NULL);
    return readings;
}

static bool is_misspelling(const char *path, const char *dir)
{
    struct list typed = split(path, "/");
    struct list real = split(dir, "/");
    size_t slips = 0;
    for (size_t i = 0; i < typed.count && typed.count == real.count; i++)
        if (!equal(typed.items[i], real.items[i]))
            slips += is_near_miss(typed.items[i], real.items[i]) ? 1 : 2;
    return slips == 1;
}

static const char *typo_in_reading(const char *entry, const char *cwd, const char *dir)
{
    const char *path = path_join(cwd, entry);
    const char *after_head = path_join(NULL, strchrnul(entry, '/'));
    if (strchr("~$", *entry) && strlen(after_head) > 1 && ends_with(dir, after_head))
        return format("the loader does not expand %.*s", (int)strcspn(entry, "/"), entry);
    if (*entry != '/' && equal(path_join("/", entry), dir))
        return "it lacks the leading /";
    if (*entry != '/' && (equal(path, dir) || ends_with(dir, path_join("/", entry))))
        return "it is relative, so it depends on the folder that the program is in";
    if (equal(path_dirname(path), dir) && contains(path_basename(path), ".so"))
        return "it names a file, where a folder is meant";
    if (equal(path, path_dirname(dir)) && starts_with(path_basename(dir), "lib"))
        return format("it stops short of %s/, and subfolders are not searched", path_basename(dir));
    if (equal(path_dirname(path), path_dirname(dir)) &&
        is_one_of(path_basename(path), "bin include"))
        return format("the libraries are in %s/, beside it", path_basename(dir));
    return NULL;
}

const char *typo_in_entry(const char *entry, const char *cwd, const char *dir, bool is_absent)
{
    struct list readings = readings_of_entry(entry);
    EACH (const char, reading, readings) {
        const char *typo = typo_in_reading(reading, cwd, dir);
        if (typo)
            return typo;
        if (reading != entry && equal(path_join(cwd, reading), dir))
            return "the loader splits only at colons, and keeps quotes, spaces and commas";
    }
    return is_absent && is_misspelling(path_join(cwd, entry), dir) ? "there is no such folder"
                                                                   : NULL;
}
