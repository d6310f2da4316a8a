#include "store/output_name.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/system.h"
#include "base/text.h"
#include "os/fs.h"
#include "store/state_dir.h"

static const char *variable(const char *name)
{
    return getenv(name);
}

struct rank own_rank(void)
{
    return rank_from(variable);
}

/* A % that starts no known sequence is kept as it is. */
static const char *expanded(const char *pattern, struct rank rank, int64_t pid)
{
    LIST(const char) parts = {0};
    for (const char *at = pattern; *at; at++) {
        const char *value = starts_with(at, "%h")   ? join(split(host_name(), "/"), "_")
                            : starts_with(at, "%p") ? format("%ld", pid)
                            : starts_with(at, "%r") ? format("%ld", rank.number)
                            : starts_with(at, "%%") ? "%"
                                                    : NULL;
        list_add(&parts, value ? value : text_slice(at, 1));
        at += value != NULL;
    }
    return join(parts, "");
}

static const char *insert_before_extension(const char *path, const char *tag)
{
    const char *dot = strrchr(path_basename(path), '.');
    size_t length = dot && dot != path_basename(path) ? (size_t)(dot - path) : strlen(path);
    return format("%s.%s%s", text_slice(path, length), tag, path + length);
}

struct output_name name_output(const char *pattern, struct rank rank, int64_t pid)
{
    if (is_dir(pattern) || ends_with(pattern, "/"))
        pattern =
            path_join(pattern, rank.count ? "rank%r-%h-%p" TRACE_SUFFIX : "%h-%p" TRACE_SUFFIX);
    const char *path = expanded(pattern, rank, pid);
    for (const char *slash = path; !equal(path, pattern) && (slash = strchr(slash + 1, '/'));)
        mkdir(text_slice(path, (size_t)(slash - path)), 0777);
    struct stat status;
    bool is_a_stream = starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") ||
                       (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
    /* Under an MPI or job launcher that we do not recognize, %r is 0 in every process. */
    bool is_rank_certain = rank.count && !rank.is_disputed;
    bool may_be_shared = is_rank_certain ? rank.count > 1 && !contains(pattern, "%r")
                                         : rank.count || contains(pattern, "%r");
    if (is_a_stream || !may_be_shared || (contains(pattern, "%h") && contains(pattern, "%p")))
        return (struct output_name){path, NULL};
    return (struct output_name){
        path,
        insert_before_extension(path, expanded(is_rank_certain ? "rank%r" : "%h-%p", rank, pid))};
}
