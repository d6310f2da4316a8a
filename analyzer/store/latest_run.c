#include "store/latest_run.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/text.h"
#include "events.h"
#include "os/fs.h"
#include "store/state_dir.h"

/* A directory of events has the date of its newest file. */
static void add_events_dir(LIST(const struct dated_file) *candidates, const char *dir)
{
    LIST(const struct dated_file) files = own_files_by_date(paths_matching(dir, "*" EVENTS_SUFFIX));
    const struct dated_file *newest = list_at(&files, 0);
    if (newest)
        list_add(candidates, NEW(struct dated_file, dir, newest->modified));
}

struct latest_run find_latest_run(void)
{
    LIST(const struct dated_file) candidates = {0};
    LIST(const char) dirs = state_dirs();
    EACH (const char, dir, dirs) {
        if (check_state_dir(dir, false).problem)
            continue;
        LIST(const struct dated_file) runs = own_files_by_date(paths_matching(dir, RUN_PREFIX "*"));
        EACH (const struct dated_file, run, runs) {
            if (ends_with(run->path, TRACE_SUFFIX))
                list_add(&candidates, run);
            else if (!exists(format("%s" TRACE_SUFFIX, run->path)))
                add_events_dir(&candidates, run->path);
        }
        add_events_dir(&candidates, format("%s" DEFAULT_EVENTS_SUBDIR, dir));
    }
    if (*or_else(getenv(EVENTS_DIR_VARIABLE), ""))
        add_events_dir(&candidates, getenv(EVENTS_DIR_VARIABLE));
    list_sort(&candidates, compare_newest_first);
    const struct dated_file *newest = list_at(&candidates, 0);
    if (!newest)
        return (struct latest_run){0};
    /* A run with -o leaves a link to its trace. */
    const char *target = ends_with(newest->path, TRACE_SUFFIX) ? link_target(newest->path) : NULL;
    return (struct latest_run){or_else(target, newest->path),
                               !starts_with(path_basename(newest->path), RUN_PREFIX)};
}
