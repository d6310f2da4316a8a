#include "store/trace_dirs.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "events.h"
#include "os/fs.h"
#include "store/state_dir.h"
#include "trace/read.h"

static bool is_named_as_a_trace(const char *path)
{
    const char *suffix = strrchr(path_basename(path), '.');
    return contains(path_basename(path), TRACE_SUFFIX) ||
           is_one_of(suffix, ".zip .xz .zst .bz2 .7z");
}

/* A file counts if it is named like a trace or an archive, or cannot be opened, so that the report
 * lists it as unreadable rather than ignoring it. */
static bool is_a_trace(const char *path)
{
    struct stat status;
    if (*path_basename(path) == '.' || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    FILE *in = is_named_as_a_trace(path) ? NULL : fopen(path, "re");
    bool is_trace = !in || trace_is_in(in);
    if (in)
        fclose(in);
    return is_trace;
}

/* An events file starts with a NUL, or is still empty. */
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

/* Subdirectories are searched too: -o DIR/%h/%r makes them, and so do bug trackers. */
LIST(const char) traces_in(const char *dir)
{
    LIST(const char) traces = {0};
    if (!is_dir(dir))
        return traces;
    LIST(const char) paths = paths_matching(dir, "*");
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
