#include "output/opt_out.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "events.h"
#include "output_files.h"
#include "record/stream.h"

static bool is_set;

bool opt_out_is_in(char *const *environment)
{
    char **entry = env_find_entry(environment, NO_OUTPUT_VARIABLE);
    return entry && means_no_output(env_entry_value(*entry, NO_OUTPUT_VARIABLE));
}

void opt_out_set(void)
{
    is_set = true;
}

bool opt_out_is_set(void)
{
    return is_set;
}

bool opt_out_applies(void)
{
    char marker[stream_dir_length() + sizeof "/" NO_OUTPUT_MARKER];
    struct buffer path = BUFFER_OVER(marker);
    stream_append_dir(&path);
    buffer_add(&path, "/" NO_OUTPUT_MARKER);
    /* Not faccessat, which acts as the real user, while files are created as the effective one. */
    struct stat status;
    return is_set || SYS(newfstatat, AT_FDCWD, marker, &status, AT_SYMLINK_NOFOLLOW) == 0;
}
