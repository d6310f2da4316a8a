#include "store/trace_dirs.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "events.h"
#include "os/fs.h"
#include "store/state.h"
#include "trace/trace.h"

static bool is_named_as_a_trace(const char *path)
{
    const char *suffix = strrchr(path_basename(path), '.');
    return contains(path_basename(path), TRACE_SUFFIX) ||
           is_one_of(suffix, ".zip .xz .zst .bz2 .7z");
}

/* One that is named as a trace or an archive, or cannot be opened, must not go unmentioned. */
static bool is_a_trace(const char *path)
{
    struct stat status;
    if (*path_basename(path) == '.' || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    FILE *in = is_named_as_a_trace(path) ? NULL : fopen(path, "re");
    bool is_one = !in || trace_is_in(in);
    if (in)
        fclose(in);
    return is_one;
}

/* One that is still empty does too. */
static bool holds_raw_events(const char *path)
{
    FILE *in = ends_with(path, EVENTS_SUFFIX) ? fopen(path, "re") : NULL;
    bool holds_them = ends_with(path, EVENTS_SUFFIX) && (!in || fgetc(in) <= 0);
    if (in)
        fclose(in);
    return holds_them;
}

static int in_natural_order(const void *a, const void *b)
{
    return strverscmp(a, b);
}

/* Subfolders are as -o DIR/%h/%r leaves them, or a ticket system that keeps one for each. */
struct list traces_in(const char *dir)
{
    struct list traces = {0};
    if (!is_dir(dir))
        return traces;
    struct list paths = paths_matching(dir, "*");
    EACH (const char, path, paths)
        if (holds_raw_events(path))
            return traces;
    list_add_all(&paths, paths_matching(dir, "*/*"));
    list_add_all(&paths, paths_matching(dir, "*/*/*" TRACE_SUFFIX "*"));
    EACH (const char, path, paths)
        list_add(&traces, is_a_trace(path) ? path : NULL);
    list_sort(&traces, in_natural_order);
    return traces;
}
