#include "events/execs.h"

#include <time.h>

#include "base/arena.h"
#include "base/text.h"
#include "os/fs.h"
#include "trace/records.h"

static const char *command_key(int64_t parent, const char *path)
{
    return format("%ld %s", parent, path_basename(or_else(path, "")));
}

struct starts index_starts(struct streams streams)
{
    struct starts starts = {0};
    EACH (const struct stream, stream, streams.all) {
        const struct event *start = stream->start;
        if (start->forked_from)
            continue;
        table_set(&starts.latest_by_pid, format("%ld", start->pid), start);
        const char *key = command_key(start->ppid, start->invoked_as);
        const int64_t *count = table_get(&starts.count_by_command, key);
        table_set(&starts.count_by_command, key, NEW(int64_t, count ? *count + 1 : 1));
    }
    return starts;
}

bool has_started_since(const struct starts *starts, int64_t pid, int64_t time)
{
    const struct event *start = table_get(&starts->latest_by_pid, format("%ld", pid));
    return start && start->started >= time;
}

bool consume_start(struct starts *starts, const struct event *exec, int64_t parent)
{
    if (exec->pid)
        return has_started_since(starts, exec->pid, exec_began(exec));
    int64_t *count = table_get(&starts->count_by_command, command_key(parent, exec->path));
    return count && (*count)-- > 0;
}

bool is_still_starting(const struct event *exec)
{
    return exec->time / 1000000 >= time(NULL) - 1 &&
           link_target(format("/proc/%ld/exe", exec->pid));
}
