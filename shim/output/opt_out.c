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
    char dir[stream_dir_length() + 1];
    dir[0] = '\0';
    struct buffer path = BUFFER_OVER(dir);
    stream_append_dir(&path);
    return is_set || text_contains(text_basename(dir), NO_OUTPUT_MARKER);
}
